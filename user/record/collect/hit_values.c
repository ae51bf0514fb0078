#include "user/record/collect/hit_values.h"

#include <string.h>

void hit_values_add(struct thread *thread, const struct ring_value *record)
{
	struct hit_values *values = &thread->values;

	if (!values->readings)
		values->readings = g_array_new(FALSE, FALSE, sizeof(struct ring_string));
	/* Readings with another time belong to a hit that was lost. */
	if (values->time != record->head.time)
		values->readings->len = 0;
	values->time = record->head.time;
	struct ring_string *reading =
		ARRAY_PUSH(struct ring_string, values->readings, &values->room);

	if (record->read.follow)
		memcpy(reading, record, sizeof(*reading));
	else
		reading->value = *record;
}

void hit_values_begin(struct thread *thread, const struct probe *probe, uint64_t time)
{
	if (thread->values.time != time)
		hit_values_end(thread);
	thread->values.probe = probe;
	thread->values.time = time;
}

void hit_values_begin_encoded(struct thread *thread, uint64_t time, struct call_values values)
{
	hit_values_begin(thread, NULL, time);
	thread->values.encoded = values;
}

void hit_values_end(struct thread *thread)
{
	thread->values.encoded.payload = NULL;
	thread->values.probe = NULL;
	if (thread->values.readings)
		thread->values.readings->len = 0;
}

bool hit_values_sees_arguments(const struct thread *thread, enum seen_at seen_at)
{
	const struct probe *probe = thread->values.probe;

	return probe && (seen_at == SEEN_AT_ENTRY ? probe->sees_own_arguments
						  : probe->sees_callee_arguments);
}

/* BPF cannot read a page that is not resident, but a string literal can be read from the file. */
const char *hit_values_literal(const struct process *process, uint64_t address, size_t most,
			       size_t *length)
{
	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code)) {
		const struct binary *binary = mapping->module ? mapping->module->binary : NULL;
		uint64_t linked = address - mapping->bias, bias;
		const struct segment *segment = binary ? binary_segment_at(binary, linked) : NULL;

		if (!segment || segment->writable ||
		    !mappings_bias(process_code_mappings(process->code), mapping->module, &bias) ||
		    bias != mapping->bias)
			continue;
		size_t size = MIN(most + 1, segment->address + segment->size - linked);
		const char *text = (const char *)binary_bytes(binary, linked, size);

		*length = text ? strnlen(text, size) : 0;
		return *length < size || *length > most ? text : NULL;
	}
	return NULL;
}

static bool read_literal(const struct process *process, struct value_sample *sample)
{
	size_t length = 0;

	sample->text = hit_values_literal(process, sample->word, MAX_STRING_BYTES, &length);
	sample->text_length = sample->text ? length : 0;
	return sample->text;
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

struct value_sample hit_values_sample(const struct thread *thread, struct value_read read)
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

struct call_values hit_values_encode(const struct thread *thread, const struct value_list *list,
				     bool was_read, bool at_call, pointer_namer *name_pointer,
				     struct value_payload *payload)
{
	struct value_sample samples[MAX_VALUE_READS];

	if (thread->values.encoded.payload)
		return thread->values.encoded;
	for (unsigned i = 0; was_read && i < list->reads.count; i++)
		samples[i] = hit_values_sample(thread, at_call ? read_at_call(list->reads.reads[i])
							       : list->reads.reads[i]);
	for (unsigned i = 0; was_read && name_pointer && i < list->item_count; i++) {
		const struct value_item *item = &list->items[i];
		struct value_sample *sample = &samples[item->first_read];

		if (item->format != 'p' || item->read_count != 1 || !sample->available)
			continue;
		if (item->size == sizeof(uint64_t))
			sample->word = name_pointer(thread, sample->word);
		else
			name_pointer(thread, (uint32_t)sample->word);
	}
	value_list_encode(list, was_read ? samples : NULL, payload);
	return (struct call_values){ payload->bytes, payload->size, payload->unavailable };
}
