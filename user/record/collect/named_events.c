#include "user/record/collect/named_events.h"

#include "user/events/js_titles.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/pool_requests.h"
#include "user/record/collect/trace_sink.h"

#define MAX_CATEGORY_BYTES 256
/* libuv's ABI: a uv_work_t has this many words before its struct uv__work. */
#define WORK_REQUEST_WORDS 11
/* After this many runs of the microtask queue without a job, the probes are taken to be blind. */
#define MAX_RUNS_WITHOUT_JOB 50

static char *read_category(const struct process *process, const struct module *module,
			   uint64_t flag)
{
	size_t word = module->binary->arch->abi->word_size;
	char text[MAX_CATEGORY_BYTES + 1] = "";
	uint64_t bias, pointer = 0;
	GElf_Sym flags, names;

	if (!mappings_bias(process_code_mappings(process->code), module, &bias) ||
	    !v8_find_object(module->binary, V8_CATEGORY_FLAGS, &flags) ||
	    !v8_find_object(module->binary, V8_CATEGORY_NAMES, &names))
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

/* Returns NULL if V8 does not tell. */
static char *function_title(const struct thread *thread, const struct hit *hit, uint64_t id)
{
	struct stack_frame function;

	return sampling_function(thread->sink->sampling, thread->process->pid, id, hit->time,
				 &function)
		       ? js_title_of_function(&function)
		       : NULL;
}

static void begin_span(struct thread *thread, const struct hit *hit, const struct v8_hit *described)
{
	struct hook_span *span = hook_spans_push(thread, hit, hit->frame, 0);

	if (span)
		hook_span_begin(thread, span, hit->time,
				described->function
					? function_title(thread, hit, described->function)
					: g_strdup(described->event.title));
}

/* Of node's two constructors, one may call the other. */
static void open_scope(struct thread *thread, const struct hit *hit, uint64_t scope)
{
	const struct hook_span *earlier = hook_spans_find(thread, HOOK_SCOPE_OPEN, scope);

	if (earlier)
		hook_spans_end(thread, earlier, hit->time, SPAN_END_UNSEEN);
	hook_spans_push(thread, hit, FRAME_UNKNOWN, scope);
}

/* A callback's span begins with the first function that its scope calls, and is named after it. */
static void call_in_scope(struct thread *thread, const struct hit *hit, uint64_t function)
{
	struct hook_span *span = hook_spans_innermost(thread);

	if (span && !span->has_begun && hook_stamp_holds(span->stamp))
		hook_span_begin(thread, span, hit->time, function_title(thread, hit, function));
}

/* A scope may be closed twice, and is gone from the thread's spans the second time. */
static void close_scope(struct thread *thread, const struct hit *hit,
			const struct v8_hit *described)
{
	struct hook_span *span = hook_spans_find(thread, HOOK_SCOPE_OPEN, described->object);

	if (!span || !hook_stamp_holds(span->stamp))
		return;
	if (span != hook_spans_innermost(thread))
		hook_spans_end(thread, span + 1, hit->time, SPAN_END_UNSEEN);
	span->frame = hit->frame;
	if (!span->has_begun)
		hook_span_begin(thread, span, hit->time, g_strdup(described->event.title));
}

/* If V8 copied its builtins before the attach, it runs them where no probe is. */
static void count_queue_run(struct thread *thread, const struct event_hook *hook)
{
	struct process *process = thread->process;
	struct hook_stamp stamp;

	if (!process->has_run_job && hook_stamp_take(hook, &stamp) &&
	    ++process->runs_without_job == MAX_RUNS_WITHOUT_JOB)
		outcome_note(
			thread->sink->outcome,
			"process %d runs microtasks, but node:job saw no promise job among the first; V8 may run a copy of its builtins, which --no-short-builtin-calls prevents",
			process->pid);
}

static void handle_hook(struct thread *thread, const struct hit *hit, struct v8_hit *described)
{
	const struct module *module = hit->probe->owner->module;
	uint64_t object = described->object;

	switch (hit->probe->event_hook->kind->role) {
	case HOOK_JOB:
		thread->process->has_run_job = true;
		return begin_span(thread, hit, described);
	case HOOK_SPAN:
		return begin_span(thread, hit, described);
	case HOOK_JOB_QUEUE:
		return count_queue_run(thread, hit->probe->event_hook);
	case HOOK_SCOPE_OPEN:
		return open_scope(thread, hit, object);
	case HOOK_SCOPE_CALL:
		return call_in_scope(thread, hit, described->function);
	case HOOK_SCOPE_CLOSE:
		return close_scope(thread, hit, described);
	case HOOK_POOL_QUEUE_WORK:
		return pool_submit(thread, hit,
				   object + WORK_REQUEST_WORDS *
						    (uint64_t)module->binary->arch->word_bytes);
	case HOOK_POOL_SUBMIT:
		return pool_submit(thread, hit, object);
	case HOOK_POOL_RUN:
		return pool_run(thread, hit, object);
	case HOOK_POOL_DONE:
		return pool_done(thread, hit, object);
	default:
		if (described->category_flag)
			described->event.category =
				category_name(thread->process, module, described->category_flag);
		named_event_write(thread, hit->time, &described->event);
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
	/* A ring that is nearly full takes hits, but no values. */
	if (strchr(hook->kind->arguments, 'o') && !described.object) {
		outcome_note(
			thread->sink->outcome,
			"some of node's spans were lost because the buffer was full; raise -b");
		named_events_lose(thread, hit->time);
	} else {
		handle_hook(thread, hit, &described);
	}
}

void named_events_hit(struct thread *thread, const struct hit *hit)
{
	if (hit->probe->roles & ROLE_EVENT)
		begin_event(thread, hit);
	if (hit->probe->roles & ROLE_EVENT_END)
		hook_spans_return(thread, hit);
}

void named_events_lose(struct thread *thread, uint64_t time)
{
	hook_spans_end(thread, NULL, time, SPAN_END_UNSEEN);
	pool_forget(thread->process);
}

void named_events_end_thread(struct thread *thread, uint64_t time)
{
	hook_spans_end(thread, NULL, time, SPAN_STILL_OPEN);
	pool_end_thread(thread, time);
}
