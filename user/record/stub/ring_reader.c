#include "user/record/stub/ring_reader.h"

#include <string.h>

#include "user/record/collect/hit_values.h"
#include "user/record/collect/hits.h"

#define HEAD_WORDS (sizeof(struct stub_record) / sizeof(uint64_t))
/* The writer's CPU has the lines that it wrote, and they take long to come. */
#define PREFETCHED_WORDS 64

/* The target can write anything to a ring, as a stray pointer of its own might. */
static void skip_damage(struct ring_reader *reader, uint64_t head)
{
	struct thread *thread = reader->thread;

	outcome_note(thread->process->tasks->outcome,
		     "the target overwrote the buffer of thread %d, so some calls are missing",
		     thread->tid);
	shadow_stack_lose(thread->stack, thread->last_record_time, 0, 0);
	reader->tail = reader->head = head;
	__atomic_store_n(&reader->ring->tail, head, __ATOMIC_RELEASE);
}

static bool has_records(struct ring_reader *reader)
{
	if (reader->tail == reader->head) {
		reader->head = __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE);
		if (reader->head - reader->tail > reader->size)
			skip_damage(reader, reader->head);
	}
	return reader->tail != reader->head;
}

static const __u64 *next_record(const struct ring_reader *reader)
{
	return reader->words + (reader->tail & (reader->size - 1));
}

static void add_values(struct thread *thread, const __u64 *word, const __u64 *end, uint64_t time)
{
	for (; end - word >= 2; word += 2) {
		struct ring_value value = { .head.time = time, .word = word[1] };

		memcpy(&value.read, word, sizeof(value.read));
		value.read.follow = FOLLOW_NOTHING;
		hit_values_add(thread, &value);
	}
}

/* Reads up to `position`, or to the first hit after `until`. Times are cut off at `latest`. */
static void read_hits(struct stub_source *stubs, struct ring_reader *reader, uint64_t position,
		      uint64_t until, uint64_t latest)
{
	struct thread *thread = reader->thread;
	const GPtrArray *probes = stubs->source.plan->probes;
	uint64_t count = 0;

	for (; (int64_t)(position - reader->tail) > 0; count++) {
		const __u64 *words = next_record(reader), *word = words + HEAD_WORDS;
		struct stub_record record = *(const volatile struct stub_record *)words;
		uint64_t time = tick_clock_ns(&stubs->clock, record.ticks);
		uint64_t length = record.contents >> STUB_RECORD_WORDS_SHIFT;
		uint32_t id = STUB_RECORD_PROBE(record.contents);

		__builtin_prefetch(words + PREFETCHED_WORDS);
		if (time > until)
			break;
		if (G_UNLIKELY(length < HEAD_WORDS || length > reader->head - reader->tail ||
			       id >= probes->len)) {
			skip_damage(reader, reader->head);
			break;
		}
		struct hit hit = { .probe = probes->pdata[id],
				   .time = MAX(MIN(time, latest), thread->last_record_time),
				   .frame = record.stack_pointer + record.frame,
				   .stack_pointer = record.stack_pointer };

		hit.target = record.contents & STUB_RECORD_HAS_TARGET ? *word++ : 0;
		hit.return_address = record.contents & STUB_RECORD_HAS_RETURN ? *word++ : 0;
		if (G_UNLIKELY(word < words + length))
			add_values(thread, word, words + length, hit.time);
		reader->tail += length;
		thread->last_record_time = hit.time;
		hits_handle_from_stub(thread, &hit);
		if (G_UNLIKELY(reader->tail - reader->ring->tail >=
			       reader->size / STUB_WAKE_FRACTION))
			__atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
	}
	__atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
	stubs->source.outcome->stub_hits += count;
}

static uint64_t next_time(struct stub_source *stubs, struct ring_reader *reader)
{
	return has_records(reader) ? tick_clock_ns(&stubs->clock, *next_record(reader))
				   : UINT64_MAX;
}

/* Triggers, and fibers that move between threads, need the hits of all threads in order. */
void rings_read_until(struct stub_source *stubs, uint64_t time, const struct ring_reader *skipped)
{
	struct {
		struct ring_reader *reader;
		uint64_t time;
	} due[STUB_RINGS];
	unsigned count = 0;

	POINTERS_FOREACH (struct ring_reader, reader, stubs->readers) {
		uint64_t next = reader == skipped ? UINT64_MAX : next_time(stubs, reader);

		if (next <= time && count == G_N_ELEMENTS(due))
			read_hits(stubs, reader, reader->head, time, time);
		else if (next <= time)
			due[count++] = (typeof(*due)){ reader, next };
	}
	while (count) {
		unsigned first = 0;
		uint64_t until = time;

		for (unsigned i = 1; i < count; i++) {
			until = MIN(until, MAX(due[i].time, due[first].time));
			first = due[i].time < due[first].time ? i : first;
		}
		struct ring_reader *reader = due[first].reader;

		read_hits(stubs, reader, reader->head, until, until);
		due[first].time = next_time(stubs, reader);
		if (due[first].time > time)
			due[first] = due[--count];
	}
}

void ring_read_to(struct stub_source *stubs, struct ring_reader *reader, uint64_t position,
		  uint64_t time)
{
	/* Only a jump of the clock can have put a later hit ahead of the record at `position`. */
	if ((int64_t)(reader->tail - position) > 0)
		shadow_stack_mark(reader->thread->stack, MARK_CHILDREN_UNSEEN);
	while ((int64_t)(position - reader->tail) > 0 && has_records(reader))
		read_hits(stubs, reader,
			  (int64_t)(position - reader->head) > 0 ? reader->head : position,
			  UINT64_MAX, time);
}

bool rings_are_filling(const struct stub_source *stubs)
{
	POINTERS_FOREACH (const struct ring_reader, reader, stubs->readers) {
		if (__atomic_load_n(&reader->ring->head, __ATOMIC_RELAXED) - reader->tail >=
		    reader->size / STUB_WAKE_FRACTION)
			return true;
	}
	return false;
}
