/* Sends the counters of the read= trigger and the watched values, each ahead of its hit. */
#pragma once

#include "bpf/common.h"
#include "bpf/readings/memory.h"
#include "bpf/readings/pmu.h"
#include "bpf/values.h"

#define GROWTH_FLAGS                                                                    \
	(PROBE_HOLD_CALLEE | PROBE_HOLD_RETURN | PROBE_HOLD_EXITS | PROBE_HOLD_VALUES | \
	 PROBE_HOLD_ALWAYS)

const volatile bool has_watch_points;
const volatile __u32 watched_variable_count;

struct {
	/* The key is the address space in the attach cookie. */
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct watched_variables);
} watched_variables SEC(".maps");

static __always_inline bool reads_counters(enum counter_kind kind)
{
	return has_btf && (counter_kinds & 1 << kind);
}

/* A call through a pointer may learn in its wait that the callee has the trigger. */
static __always_inline bool wants_counters(const struct probe_spec *spec)
{
	const struct value_set *set = find_value_set(spec->values);

	return (set && set->has_counters) || (spec->flags & PROBE_HOLD_VALUES);
}

static __always_inline void end_capture(struct ring_capture *capture, const struct ring_hit *hit,
					__u8 kind)
{
	capture->head = hit->head;
	capture->head.kind = kind;
	capture->head.flags = 0;
	capture->probe = COOKIE_PROBE(hit->cookie);
	capture->ns = bpf_ktime_get_ns() - hit->head.time;
}

/* Returns a record with all but the PMU's counts, or NULL. */
static __always_inline struct ring_counters *begin_counters(struct task_struct *task,
							    __u64 waited_since)
{
	struct ring_counters *record = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <= ring_limit
					       ? bpf_ringbuf_reserve(&ring, sizeof(*record), 0)
					       : NULL;

	if (!record)
		return NULL;
	record->waited_since = waited_since;
	record->kinds = 1 << COUNTERS_FAULTS;
	record->has_step_page = !!BPF_CORE_READ(task, mm, uprobes_state.xol_area);
	record->values[COUNTERS_FAULTS][0] = task->maj_flt;
	record->values[COUNTERS_FAULTS][1] = task->min_flt;
	if (reads_counters(COUNTERS_MEMORY) &&
	    read_memory_use(task, record->values[COUNTERS_MEMORY]))
		record->kinds |= 1 << COUNTERS_MEMORY;
	return record;
}

__noinline int send_counters(const struct ring_hit *hit, __u64 waited_since)
{
	if (!has_btf || !counter_kinds || !hit)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	struct ring_counters *record = begin_counters(task, waited_since);

	if (!record)
		return 0;
	if (reads_pmu() && take_pmu(task, waited_since, record->values[FIRST_PMU_KIND]))
		record->kinds |= PMU_KIND_BITS;
	end_capture(&record->capture, hit, RING_COUNTERS);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

/* No read faults a page in. One that is not resident has seldom been written to. */
__noinline int send_watch(const struct ring_hit *hit)
{
	if (!has_watch_points || !hit)
		return 0;
	struct ring_watch record = { 0 };
	__u32 space = COOKIE_SPACE(hit->cookie), count = watched_variable_count;
	const struct watched_variables *watched =
		count ? bpf_map_lookup_elem(&watched_variables, &space) : NULL;

	if (count > MAX_WATCHED_VARIABLES)
		return 0;
#pragma nounroll
	for (__u32 i = 0; watched && i < count; i++) {
		__u64 size = watched->sizes[i];

		barrier_var(size);
		if (size <= sizeof(__u64))
			record.readable |=
				(__u64)!bpf_probe_read_user(&record.values[i], size,
							    (void *)watched->addresses[i])
				<< i;
	}
	end_capture(&record.capture, hit, RING_WATCH);
	send_bulk(&record, __builtin_offsetof(struct ring_watch, values) + count * sizeof(__u64));
	return 0;
}

/*
 * Call it before a hit's slow path and again after it, since calls end before a wait and begin
 * after it. Placing probes copies pages, so memory is read around every wait.
 */
static __always_inline void send_readings(struct thread_state *thread, const struct ring_hit *hit,
					  const struct probe_spec *spec, bool is_slow,
					  bool is_again)
{
	if (!counter_kinds && !has_watch_points)
		return;
	if (is_again && thread->readings_time == hit->head.time)
		return;
	if (counter_kinds && is_slow &&
	    (wants_counters(spec) ||
	     (reads_counters(COUNTERS_MEMORY) && (is_again || (spec->flags & GROWTH_FLAGS)))))
		send_counters(hit, is_again ? thread->readings_time : 0);
	if (has_watch_points)
		send_watch(hit);
	thread->readings_time = hit->head.time;
}

/* For a parked thread that is about to go on. */
static __always_inline void send_counters_after_parking(const struct thread_state *thread,
							struct task_struct *task)
{
	struct ring_counters *record = begin_counters(task, thread->readings_time);

	if (!record)
		return;
	record->capture = (struct ring_capture){ .head = make_head(RING_COUNTERS, thread) };
	record->capture.head.flags = RING_PARKED;
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}
