#include "user/record/stub/ring_reader.h"

#include <string.h>

#include "user/record/collect/hit_values.h"
#include "user/record/collect/hits.h"
#include "user/record/stub/plain_runs.h"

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

static void add_values(struct thread *thread, const __u64 *word, const __u64 *end, uint64_t time)
{
	for (; end - word >= 2; word += 2) {
		struct ring_value value = { .head.time = time, .word = word[1] };

		memcpy(&value.read, word, sizeof(value.read));
		value.read.follow = FOLLOW_NOTHING;
		hit_values_add(thread, &value);
	}
}

struct read_limits {
	uint64_t position;
	uint64_t turn_end; /* after this, other threads have hits that must come first */
	uint64_t until;
	uint64_t latest; /* times are cut off here */
};

/* Returns false at the end of the thread's turn. */
static bool read_hit(struct stub_source *stubs, struct ring_reader *reader,
		     const struct read_limits *limits)
{
	struct thread *thread = reader->thread;
	const __u64 *words = record_at(reader, reader->tail);
	struct stub_record record = *(const volatile struct stub_record *)words;
	uint64_t time = tick_clock_ns(&stubs->clock, record.ticks);
	struct hit hit = { .time = MAX(MIN(time, limits->latest), thread->last_record_time) };

	if (time > limits->turn_end)
		return false;
	const __u64 *values = record_decode(&record, words, limits->position - reader->tail,
					    stubs->source.plan->probes, &hit);

	if (!values) {
		skip_damage(reader, reader->head);
		return false;
	}
	add_values(thread, values, words + record_length(&record), hit.time);
	reader->tail += record_length(&record);
	thread->last_record_time = hit.time;
	hits_handle_from_stub(thread, &hit);
	stubs->source.outcome->stub_hits++;
	return true;
}

static void read_hits(struct stub_source *stubs, struct ring_reader *reader,
		      struct read_limits limits)
{
	uint64_t told = reader->tail;

	while (reader->tail != limits.position && read_hit(stubs, reader, &limits)) {
		if (stubs->plain_runs)
			stubs->source.outcome->stub_hits +=
				plain_runs_take(stubs->plain_runs, reader, limits.position,
						limits.until, limits.latest);
		if (reader->tail - told >= reader->size / STUB_WAKE_FRACTION)
			__atomic_store_n(&reader->ring->tail, told = reader->tail,
					 __ATOMIC_RELEASE);
	}
	__atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
}

static uint64_t next_time(struct stub_source *stubs, struct ring_reader *reader)
{
	return !reader->is_spoiled && has_records(reader)
		       ? tick_clock_ns(&stubs->clock, *record_at(reader, reader->tail))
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
		if (reader == skipped || time < reader->quiet_until)
			continue;
		uint64_t next = next_time(stubs, reader);

		reader->quiet_until = next == UINT64_MAX ? 0 : next;
		if (next <= time && count == G_N_ELEMENTS(due))
			read_hits(stubs, reader,
				  (struct read_limits){ reader->head, time, time, time });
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

		read_hits(stubs, reader, (struct read_limits){ reader->head, until, time, time });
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
			  (struct read_limits){
				  (int64_t)(position - reader->head) > 0 ? reader->head : position,
				  UINT64_MAX, UINT64_MAX, time });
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
