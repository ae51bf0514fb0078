#include "user/record/readings/counter_events.h"

#include <unistd.h>

static const struct {
	const char *name;
	unsigned count;
	unsigned read_id;
	unsigned diff_id;
} kinds[COUNTER_KINDS] = {
	{ "proc/statm", 3, EVENT_ID_READ_STATM, EVENT_ID_DIFF_STATM },
	{ "page-fault", 2, EVENT_ID_READ_FAULTS, EVENT_ID_DIFF_FAULTS },
	{ "pmu-cycle", 2, EVENT_ID_READ_CYCLES, EVENT_ID_DIFF_CYCLES },
	{ "pmu-cache", 2, EVENT_ID_READ_CACHE, EVENT_ID_DIFF_CACHE },
	{ "pmu-branch", 2, EVENT_ID_READ_BRANCHES, EVENT_ID_DIFF_BRANCHES },
};

static bool has_kind(const struct ring_counters *record, enum counter_kind kind)
{
	return record->kinds & 1 << kind;
}

/* The page in which the kernel steps instructions counts as mapped, resident and shared. */
static uint64_t own_pages(const struct ring_counters *record, unsigned index)
{
	return record->values[COUNTERS_MEMORY][index] - record->has_step_page;
}

void counter_events_add(struct thread *thread, const struct ring_counters *record)
{
	if (!thread->counters)
		thread->counters = g_new0(struct counter_reading, 1);
	struct counter_reading *latest = thread->counters;
	/* A thread can be parked at a fork too, long after its last reading. */
	bool only_waited = record->waited_since == latest->record.capture.head.time &&
			   (!(record->capture.head.flags & RING_PARKED) ||
			    record->waited_since == thread->waiting_since);

	if (only_waited && has_kind(record, COUNTERS_MEMORY) &&
	    has_kind(&latest->record, COUNTERS_MEMORY)) {
		for (unsigned i = 0; i < COUNTERS_PER_KIND; i++)
			latest->waited_pages[i] +=
				own_pages(record, i) - own_pages(&latest->record, i);
	}
	latest->record = *record;
}

struct counter_reading counter_events_now(const struct thread *thread)
{
	const struct counter_reading *latest = (thread->carrier ?: thread)->counters;
	struct counter_reading reading = { 0 };

	if (latest && thread->values.probe &&
	    latest->record.capture.head.time == thread->values.time)
		reading = *latest;
	reading.is_expected = true;
	return reading;
}

static void write_values(struct thread *thread, uint64_t time, enum counter_kind kind, unsigned id,
			 const __u64 *counts)
{
	uint64_t values[COUNTERS_PER_KIND],
		unit = kind == COUNTERS_MEMORY ? getpagesize() >> 10 : 1;

	for (unsigned i = 0; i < kinds[kind].count; i++)
		values[i] = counts[i] * unit;
	writer_builtin_event(thread->output, time, id, values, kinds[kind].count * sizeof(*values));
}

/* uftrace's own events have no way to say this. */
static void write_unavailable(struct thread *thread, uint64_t time, enum counter_kind kind,
			      const char *prefix)
{
	g_autofree char *name = g_strconcat(prefix, kinds[kind].name, NULL);

	writer_event(thread->output, time,
		     &(struct named_event){ .name = name, .arguments = "unavailable" });
}

static void write_reading(struct thread *thread, uint64_t time, enum counter_kind kind,
			  const struct ring_counters *record)
{
	if (has_kind(record, kind) &&
	    !(kind >= FIRST_PMU_KIND && record->values[kind][PMU_FAILURES]))
		write_values(thread, time, kind, kinds[kind].read_id, record->values[kind]);
	else
		write_unavailable(thread, time, kind, "read:");
}

/* Returns false if the two cannot be compared. */
static bool subtract(const struct counter_reading *end, const struct counter_reading *start,
		     enum counter_kind kind, __u64 *difference)
{
	const struct ring_counters *last = &end->record, *first = &start->record;

	/* A goroutine may return on another thread. */
	if (!has_kind(last, kind) || !has_kind(first, kind) ||
	    (kind != COUNTERS_MEMORY && last->capture.head.tid != first->capture.head.tid))
		return false;
	for (unsigned i = 0; i < COUNTERS_PER_KIND; i++) {
		if (kind != COUNTERS_MEMORY)
			difference[i] = last->values[kind][i] - first->values[kind][i];
		else if (last->capture.head.tid != first->capture.head.tid)
			difference[i] = own_pages(last, i) - own_pages(first, i);
		else
			difference[i] = own_pages(last, i) - own_pages(first, i) -
					(end->waited_pages[i] - start->waited_pages[i]);
	}
	/* The first step in a process faults that page in. */
	if (kind == COUNTERS_FAULTS && difference[1])
		difference[1] -= last->has_step_page - first->has_step_page;
	return kind < FIRST_PMU_KIND || !difference[PMU_FAILURES];
}

static bool is_wanted(const struct function *function, enum counter_kind kind)
{
	return actions_counter_kinds(actions_of(function)) & 1 << kind;
}

void counter_events_enter(struct thread *thread, uint64_t time, const struct function *function,
			  const struct counter_reading *reading)
{
	if (!thread->open_counters)
		thread->open_counters = ARRAY_NEW(struct counter_reading);
	g_array_append_vals(thread->open_counters, reading ?: &(struct counter_reading){ 0 }, 1);
	for (int kind = 0; reading && kind < COUNTER_KINDS; kind++) {
		if (is_wanted(function, kind))
			write_reading(thread, time, kind, &reading->record);
	}
}

void counter_events_exit(struct thread *thread, uint64_t time, const struct function *function,
			 bool end_was_seen)
{
	const struct counter_reading *start =
		ARRAY_LAST(struct counter_reading, thread->open_counters);
	struct counter_reading end =
		end_was_seen ? counter_events_now(thread) : (struct counter_reading){ 0 };
	__u64 difference[COUNTERS_PER_KIND];

	for (int kind = 0; kind < COUNTER_KINDS; kind++) {
		if (!is_wanted(function, kind))
			continue;
		if (!start->is_expected && has_kind(&end.record, kind))
			write_reading(thread, time, kind, &end.record);
		else if (subtract(&end, start, kind, difference))
			write_values(thread, time, kind, kinds[kind].diff_id, difference);
		else
			write_unavailable(thread, time, kind, "diff:");
	}
	array_drop_last(thread->open_counters);
}
