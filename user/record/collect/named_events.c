#include "user/record/collect/named_events.h"

#include "user/events/events.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/trace_sink.h"

struct open_span {
	uint64_t frame;
	const char *name;
	const char *title;
};

#define MAX_CATEGORY_BYTES 256

void named_event_write(struct thread *thread, uint64_t time, const struct named_event *event)
{
	if (!thread->output || !thread->sink->filters.enabled)
		return;
	/* A loss of no calls makes the filter write the open calls that -t holds back. */
	call_filter_lose(thread->filter, time, 0);
	writer_event(thread->output, time, event);
	thread->sink->outcome->events +=
		event->phase == EVENT_PHASE_INSTANT || event_phase_begins(event->phase);
}

static bool find_object(Elf *elf, const char *name, GElf_Sym *symbol)
{
	for (unsigned i = 0; i < 2; i++) {
		struct symbol_cursor cursor = elf_symbols(elf, i ? SHT_SYMTAB : SHT_DYNSYM);

		while (symbol_cursor_next(&cursor)) {
			*symbol = cursor.symbol;
			if (symbol->st_shndx != SHN_UNDEF && g_str_equal(cursor.name, name))
				return true;
		}
	}
	return false;
}

static char *read_category(const struct process *process, const struct module *module,
			   uint64_t flag)
{
	size_t word = module->binary->arch->abi->word_size;
	char text[MAX_CATEGORY_BYTES + 1] = "";
	uint64_t bias, pointer = 0;
	GElf_Sym flags, names;

	if (!mappings_bias(process_code_mappings(process->code), module, &bias) ||
	    !find_object(module->binary->elf, V8_CATEGORY_FLAGS, &flags) ||
	    !find_object(module->binary->elf, V8_CATEGORY_NAMES, &names))
		return NULL;
	uint64_t index = flag - bias - flags.st_value;

	if (index >= flags.st_size ||
	    pread(process->memory_fd, &pointer, word, bias + names.st_value + index * word) !=
		    (ssize_t)word ||
	    pread(process->memory_fd, text, MAX_CATEGORY_BYTES, pointer) <= 0)
		return NULL;
	return g_strdup(text);
}

/* V8 never changes a category that it has handed out. */
static const char *category_name(struct process *process, const struct module *module,
				 uint64_t flag)
{
	if (!g_hash_table_contains(process->categories, KEY(flag)))
		g_hash_table_insert(process->categories, KEY(flag),
				    read_category(process, module, flag));
	return g_hash_table_lookup(process->categories, KEY(flag));
}

/* Ends the spans of the hit's frame and of deeper ones. */
static void end_spans(struct thread *thread, const struct hit *hit)
{
	GArray *spans = thread->open_spans;

	while (spans && spans->len && ARRAY_LAST(struct open_span, spans)->frame <= hit->frame) {
		const struct open_span *span = ARRAY_LAST(struct open_span, spans);

		named_event_write(thread, hit->time,
				  &(struct named_event){ .phase = EVENT_PHASE_END,
							 .name = span->name,
							 .title = span->title });
		array_drop_last(spans);
	}
}

static void begin_event(struct thread *thread, const struct hit *hit)
{
	const struct event_hook *hook = hit->probe->event_hook;
	struct value_sample samples[MAX_VALUE_READS];
	struct v8_hit described;

	for (unsigned i = 0; i < hook->reads.count; i++)
		samples[i] = hit_values_sample(thread, hook->reads.reads[i]);
	if (!v8_hook_describe(hook->kind, samples, &described))
		return;
	if (described.category_flag)
		described.event.category = category_name(thread->process, hit->probe->owner->module,
							 described.category_flag);
	if (hook->kind->role == HOOK_SPAN) {
		struct open_span span = { hit->frame, described.event.name, described.event.title };

		end_spans(thread, hit);
		if (!thread->open_spans)
			thread->open_spans = ARRAY_NEW(struct open_span);
		g_array_append_val(thread->open_spans, span);
	}
	named_event_write(thread, hit->time, &described.event);
}

void named_events_hit(struct thread *thread, const struct hit *hit)
{
	if (hit->probe->roles & ROLE_EVENT)
		begin_event(thread, hit);
	if (hit->probe->roles & ROLE_EVENT_END)
		end_spans(thread, hit);
}
