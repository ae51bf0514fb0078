#include "user/record/collect/details.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/plan/value_sets.h"
#include "user/record/recording.h"

struct entry_details {
	GArray *stack; /* struct stack_frame, or NULL */
	struct call_values arguments;
	uint8_t payload[];
};

void details_add_value(struct thread *thread, const struct ring_value *record)
{
	struct hit_values *values = &thread->values;

	if (!values->readings)
		values->readings = g_array_new(FALSE, FALSE, sizeof(struct ring_string));
	/* Those of a hit that was lost. */
	if (values->time != record->head.time)
		g_array_set_size(values->readings, 0);
	values->time = record->head.time;
	g_array_set_size(values->readings, values->readings->len + 1);
	memcpy(ARRAY_LAST(struct ring_string, values->readings), record,
	       record->read.follow ? sizeof(struct ring_string) : sizeof(*record));
}

void details_begin_hit(struct thread *thread, const struct probe *probe, uint64_t time)
{
	if (thread->values.time != time)
		details_end_hit(thread);
	thread->values.probe = probe;
	thread->values.time = time;
}

void details_end_hit(struct thread *thread)
{
	thread->values.probe = NULL;
	if (thread->values.readings)
		g_array_set_size(thread->values.readings, 0);
}

/* A string literal is often on a page that the process has yet to touch, but the file has it. */
static bool read_literal(const struct process *process, struct value_sample *sample)
{
	ARRAY_FOREACH (const struct mapping, mapping, memory_map_mappings(process->map)) {
		const struct binary *binary = mapping->module ? mapping->module->binary : NULL;
		uint64_t address = sample->word - mapping->bias, bias;
		const struct segment *segment = binary ? binary_segment_at(binary, address) : NULL;

		if (!segment || segment->writable ||
		    !memory_map_bias(process->map, mapping->module, &bias) || bias != mapping->bias)
			continue;
		size_t size = MIN(MAX_STRING_BYTES + 1, segment->address + segment->size - address);
		const char *text = (const char *)binary_bytes(binary, address, size);
		size_t length = text ? strnlen(text, size) : 0;

		if (!text || (length == size && length <= MAX_STRING_BYTES))
			return false;
		sample->text = text;
		sample->text_length = length;
		return true;
	}
	return false;
}

static void add_text(const struct thread *thread, const struct ring_string *reading,
		     struct value_read read, struct value_sample *sample)
{
	if (reading->value.read.follow == read.follow && reading->length >= 0) {
		sample->text = reading->text;
		sample->text_length = reading->length;
	} else {
		sample->text_unreadable =
			read.follow != FOLLOW_C_STRING || !read_literal(thread->process, sample);
	}
	sample->text_cut = sample->text_length > MAX_STRING_BYTES;
	sample->text_length = MIN(sample->text_length, MAX_STRING_BYTES);
}

struct value_sample details_sample(const struct thread *thread, struct value_read read)
{
	GArray *readings = thread->values.readings;
	const struct ring_string *best = NULL;
	struct value_read word_only = read;
	struct value_sample sample = { 0 };

	word_only.follow = FOLLOW_NOTHING;
	for (unsigned i = 0; readings && i < readings->len; i++) {
		const struct ring_string *reading = &g_array_index(readings, struct ring_string, i);

		if (read_covers(&reading->value.read, best ? &read : &word_only))
			best = reading;
	}
	if (!best)
		return sample;
	sample.available = true;
	sample.word = best->value.word;
	if (read.follow)
		add_text(thread, best, read, &sample);
	return sample;
}

static struct call_values encode(const struct thread *thread, const struct value_list *list,
				 bool was_read, bool at_call, struct value_payload *payload)
{
	struct value_sample samples[MAX_VALUE_READS];

	for (unsigned i = 0; was_read && i < list->reads.count; i++)
		samples[i] = details_sample(thread, at_call ? read_at_call(list->reads.reads[i])
							    : list->reads.reads[i]);
	value_list_encode(list, was_read ? samples : NULL, payload);
	return (struct call_values){ payload->bytes, payload->size, payload->unavailable };
}

struct entry_details *details_keep(void *context, struct function *function, enum seen_at seen_at)
{
	const struct thread *thread = context;
	const struct function_values *values = function_final_values(function);
	const struct probe *probe = thread->values.probe;
	bool has_arguments = values && values->arguments;
	bool has_stack = function->rule.actions & ACTION_STACK;
	struct value_payload payload;

	if (!has_arguments && !has_stack)
		return NULL;
	bool was_read =
		seen_at == SEEN_AT_ENTRY ? probe->sees_own_arguments : probe->sees_callee_arguments;
	struct call_values arguments = has_arguments ? encode(thread, values->arguments, was_read,
							      seen_at == SEEN_AT_CALL, &payload)
						     : (struct call_values){ 0 };
	struct entry_details *details = g_malloc(sizeof(*details) + arguments.size);

	details->arguments = arguments;
	if (has_arguments)
		details->arguments.payload =
			memcpy(details->payload, arguments.payload, arguments.size);
	details->stack =
		has_stack ? sampling_call_stack(thread->process->recording->sampling, thread->tid,
						thread->values.time, seen_at == SEEN_AT_ENTRY)
			  : NULL;
	return details;
}

void details_free(struct entry_details *details)
{
	if (details && details->stack)
		g_array_unref(details->stack);
	g_free(details);
}

void details_write_entry(struct thread *thread, uint64_t time, uint64_t address, unsigned marks,
			 const struct entry_details *details)
{
	if (!details)
		return writer_entry(thread->output, time, address, marks);
	struct call_details call = { .values = details->arguments };

	if (details->stack) {
		call.frames = (const struct stack_frame *)details->stack->data;
		call.frame_count = details->stack->len;
	}
	writer_entry_with(thread->output, time, address, marks, &call);
}

void details_write_exit(struct thread *thread, uint64_t time, struct function *function,
			unsigned marks, bool seen_returning)
{
	const struct function_values *values = function_final_values(function);
	const struct probe *probe = thread->values.probe;
	struct value_payload payload;

	/* A call that was unwound, or is still running, has no result. */
	if (!values || !values->result || !(seen_returning || (marks & MARK_END_UNSEEN))) {
		writer_exit(thread->output, time, marks);
		return;
	}
	bool was_read = !(marks & MARK_END_UNSEEN) && probe->sees_result;

	writer_exit_with(thread->output, time, marks,
			 &(struct call_details){ .values = encode(thread, values->result, was_read,
								  false, &payload) });
}
