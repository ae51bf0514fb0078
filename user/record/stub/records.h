/* A ring as the tracer reads it, and the records in it. */
#pragma once

#include "schema/stubs.h"
#include "user/record/task/thread.h"

#define RECORD_HEAD_WORDS (sizeof(struct stub_record) / sizeof(uint64_t))
/* The writer's CPU has the lines that it wrote, and they take long to come. */
#define PREFETCHED_WORDS 128
#define MAX_PLAIN_DEPTH 64

struct ring_reader {
	struct stub_ring *ring;
	const __u64 *words;
	uint64_t size;
	uint64_t tail;
	uint64_t head; /* as last seen */
	struct thread *thread;
	/* For plain_runs.h: the positions of calls that are known not to be plain, the next one
	 * last */
	uint64_t hard_calls[MAX_PLAIN_DEPTH];
	unsigned hard_count;
	bool is_spoiled; /* a child may yet write to it, so its times are not trusted */
	uint8_t index;
	uint64_t quiet_until; /* no unread record is earlier */
};

static inline const __u64 *record_at(const struct ring_reader *reader, uint64_t position)
{
	return reader->words + (position & (reader->size - 1));
}

static inline uint64_t record_length(const struct stub_record *record)
{
	return record->contents >> STUB_RECORD_WORDS_SHIFT;
}

/* Fills in all but the time. Returns where its values start, or NULL if it is damaged. */
static inline const __u64 *record_decode(const struct stub_record *record, const __u64 *words,
					 uint64_t words_left, const GPtrArray *probes,
					 struct hit *hit)
{
	const __u64 *word = words + RECORD_HEAD_WORDS;
	uint32_t id = STUB_RECORD_PROBE(record->contents);

	__builtin_prefetch(words + PREFETCHED_WORDS);
	if (G_UNLIKELY(record_length(record) < RECORD_HEAD_WORDS ||
		       record_length(record) > words_left || id >= probes->len))
		return NULL;
	hit->probe = probes->pdata[id];
	hit->frame = record->stack_pointer + record->frame;
	hit->stack_pointer = record->stack_pointer;
	hit->target = record->contents & STUB_RECORD_HAS_TARGET ? *word++ : 0;
	hit->return_address = record->contents & STUB_RECORD_HAS_RETURN ? *word++ : 0;
	return word;
}
