/* The uprobe programs. They apply no filter: the collector decides what a hit means. */
#pragma once

#include "bpf/called_function.h"
#include "bpf/common.h"
#include "bpf/go/hits.h"
#include "bpf/hold.h"
#include "bpf/pace.h"
#include "bpf/planned.h"
#include "bpf/readings.h"
#include "bpf/sampler.h"
#include "bpf/stack_dump.h"
#include "bpf/stubs.h"
#include "bpf/values.h"

/* In this time, hits on all CPUs together cannot fill the room above ring_limit. */
#define RING_CHECK_INTERVAL_NS 30000

struct {
	/* The key is the probe id in the attach cookie. */
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct probe_spec);
} probes SEC(".maps");

static __always_inline __u64 evaluate_operand(const __u64 *registers, const struct operand *operand)
{
	arch_word value = register_value(registers, operand->base) +
			  (register_value(registers, operand->index) << (operand->shift & 3)) +
			  operand->displacement;

	return operand->in_memory ? arch_read_word(value) : value;
}

/*
 * Sends the thread's pending loss record, if any. Returns false if that fails. No hit may be sent
 * until it succeeds, or the collector would not know of the gap.
 */
static __always_inline bool report_loss(struct thread_state *thread)
{
	if (thread->loss.hits && !send_bulk(&thread->loss, sizeof(thread->loss)))
		return false;
	thread->loss.hits = 0;
	return true;
}

/* A thread reports its own losses, but a goroutine may go on elsewhere before that. */
__u32 goroutine_hits_are_lost;

/* Returns false if the hit must not be sent, since the tracer does not know of an earlier loss. */
static __always_inline bool report_goroutine_loss(const struct ring_hit *hit)
{
	if (!(hit->stack_pointer & POSITION_TAG) || !goroutine_hits_are_lost)
		return true;
	struct ring_head *record = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <= ring_limit
					   ? bpf_ringbuf_reserve(&ring, sizeof(*record), 0)
					   : NULL;

	if (!record)
		return false;
	goroutine_hits_are_lost = false;
	*record = hit->head;
	record->kind = RING_GOROUTINE_LOSS;
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return true;
}

/* Each helper call adds a percent or two to a hit, so the ring's fill is checked only at times. */
static __always_inline bool write_hit(struct thread_state *thread, struct ring_hit *hit)
{
	if (hit->head.time - thread->ring_checked_at >= RING_CHECK_INTERVAL_NS) {
		if (!send_bulk(hit, sizeof(*hit)))
			return false;
		thread->ring_checked_at = hit->head.time;
		return true;
	}
	struct ring_hit *record = bpf_ringbuf_reserve(&ring, sizeof(*record), 0);

	if (!record)
		return false;
	*record = *hit;
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return true;
}

/* Sends the hit, or adds it to the thread's loss record if the ring is full. */
static __always_inline void send_hit(struct thread_state *thread, struct ring_hit *hit,
				     __u32 effects)
{
	struct ring_loss *loss = &thread->loss;
	bool transfers = (effects & (EFFECT_CALL | EFFECT_TAIL)) && hit->target;
	/* A call site and the callee's entry probe both fire for one call, which counts once. */
	bool repeats_call = (effects & EFFECT_ENTRY) && hit->frame == thread->called_frame;
	bool call_was_lost = repeats_call && loss->hits && loss->calls;
	__u64 dead_below = hit->frame + (effects & EFFECT_LEAVE ? 1 : 0);

	thread->called_frame = !transfers	       ? 0
			       : effects & EFFECT_CALL ? hit->stack_pointer
						       : hit->frame;
	loss->calls -= call_was_lost;
	if (report_loss(thread) && report_goroutine_loss(hit) && write_hit(thread, hit))
		return;
	if (hit->stack_pointer & POSITION_TAG)
		goroutine_hits_are_lost = true;
	if (!loss->hits) {
		*loss = (struct ring_loss){ .head = hit->head };
		loss->head.kind = RING_LOSS;
	}
	loss->hits++;
	loss->calls += call_was_lost + transfers + ((effects & EFFECT_ENTRY) && !repeats_call);
	if (dead_below > loss->dead_below)
		loss->dead_below = dead_below;
}

static __always_inline void copy_registers(__u64 *registers, const void *context)
{
#pragma unroll
	for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
		registers[i] = ((const volatile arch_word *)context)[i];
}

/* Counts the hit and saves its registers. Returns NULL if the hit is not to be sent. */
static __always_inline struct thread_state *begin_hit(void *context, struct ring_hit *hit,
						      struct probe_spec **spec)
{
	__u64 cookie = bpf_get_attach_cookie(context);
	__u32 id = COOKIE_PROBE(cookie);
	struct thread_state *thread = armed ? current_thread() : NULL;
	bool is_trap = has_stubs && id == STUB_TRAP_PROBE;

	if (thread)
		thread->is_in_trap = is_trap;
	if (is_trap) {
		if (!thread ||
		    !take_trap(thread, ((const volatile arch_word *)context)[ARCH_FIRST_ARGUMENT],
			       cookie))
			return NULL;
		id = COOKIE_PROBE(thread->trap.probe);
		cookie += (__u64)id - STUB_TRAP_PROBE;
	} else if (thread) {
		copy_registers(thread->registers, context);
	}
	*spec = bpf_map_lookup_elem(&probes, &id);
	/* Only the probes with which the tracer times a hit have no spec. */
	if (!*spec || ++(*spec)->hits % HITS_PER_PACE == 0)
		time_pace();
	if (!*spec || !thread)
		return NULL;
	thread->parked = NOT_PARKED;
	if (has_stubs)
		prepare_hit_among_stubs(thread, cookie);
	if (claim_stack_dump(thread))
		send_stack_dump(thread,
				sizeof(arch_word) == sizeof(__u64) ? thread->registers : context);
	thread->active = true;
	hit->head = make_head(RING_HIT, thread);
	hit->cookie = cookie;
	return thread;
}

static __always_inline void read_hit(struct ring_hit *hit, const __u64 *registers,
				     const struct probe_spec *spec, __u16 flags)
{
	hit->stack_pointer = registers[ARCH_SP];
	hit->frame = evaluate_operand(registers, &spec->frame) + spec->frame_addend;
	if (flags & PROBE_READ_RETURN)
		hit->return_address = arch_return_address(registers, hit->frame);
	if (spec->condition != CONDITION_ALWAYS &&
	    !arch_condition_holds(registers, spec->condition))
		return;
	if (flags & PROBE_READ_LONGJMP)
		hit->target = arch_longjmp_stack(registers);
	else if (flags & PROBE_READ_TARGET)
		hit->target = evaluate_operand(registers, &spec->target);
}

/*
 * BPF cannot read floating-point registers, but a context switch saves them in the task_struct. The
 * thread waits while the tracer forces a switch by running on this CPU. Returns whether it was
 * switched out.
 */
static __always_inline bool save_floats(struct thread_state *thread, struct ring_hold *hold)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 switches = switch_count(task);
	struct ring_head head = hold->hit.head;

	if (growth_pause >= GROWTH_FOR_ROOTS || tracer_is_behind(thread))
		return false;
	hold->hit.head.kind = RING_HOLD;
	hold->hit.head.flags = RING_WANTS_SWITCH;
	hold_thread(thread, hold, 0);
	hold->hit.head = head;
	hold->hit.head.time = bpf_ktime_get_ns();
	return switch_count(task) != switches;
}

/* Returns whether the floating-point registers are saved. Once saved, they serve the whole hit. */
static __always_inline bool capture_values(struct thread_state *thread, struct ring_hold *hold,
					   const struct probe_spec *spec, bool floats_are_saved)
{
	const struct value_set *set = find_value_set(spec->values);

	if (!set)
		return floats_are_saved;
	if (ARCH_READS_FLOATS && has_btf && set->has_floats && !floats_are_saved)
		floats_are_saved = save_floats(thread, hold);
	send_values(set, &hold->hit, thread, floats_are_saved);
	return floats_are_saved;
}

/* Asks the tracer for more probes, and waits if it may. Returns the ring flags for the hit. */
static __always_inline __u8 wait_for_growth(struct thread_state *thread, struct ring_hold *hold,
					    __u16 flags, bool is_last_round)
{
	bool may_wait = report_loss(thread) && !tracer_is_behind(thread);
	__u32 kind =
		has_keeper && (is_last_round || !(flags & PROBE_MAY_CHANGE)) ? WAIT_PARKABLE : 0;

	if (flags & PROBE_HOLD_VITAL)
		kind |= WAIT_VITAL;
	/* The tracer has to hear of a new library even if the thread cannot wait. */
	else if (flags & PROBE_HOLD_ALWAYS)
		kind |= may_wait ? 0 : WAIT_EXPIRED;
	else if (!may_wait || growth_pause > (flags & PROBE_HOLD_RETURN ? GROWTH_FOR_ROOTS
									: GROWTH_WITHOUT_WAITS))
		return RING_UNANSWERED;
	else if (growth_pause && !has_keeper && !(flags & PROBE_HOLD_RETURN))
		kind |= WAIT_EXPIRED;
	hold->hit.head.kind = RING_HOLD;
	hold->probe_flags = flags;
	__u32 outcome = hold_thread(thread, hold, kind);

	return outcome & WAIT_PARKED ? RING_PARKED : outcome & WAIT_ANSWERED ? 0 : RING_UNANSWERED;
}

/*
 * The slow path of a hit: reads its values, and waits for the plan to grow, at most twice. It is
 * not inlined, so that its BPF stack frame is gone by the time that a call stack is captured.
 */
static __noinline void read_hit_and_wait(struct thread_state *thread, struct ring_hold *hold,
					 const struct probe_spec *spec)
{
	struct ring_hit *hit = &hold->hit;
	bool floats_are_saved = false;

	/*
	 * The tracer may change this probe's own spec during a wait, so the hit is read again. The
	 * callee that it then shows may need a second wait.
	 */
#pragma nounroll
	for (int round = 0;; round++) {
		__u16 flags = spec->flags & (round ? ~(PROBE_HOLD_ALWAYS | PROBE_HOLD_VITAL) : ~0);

		read_hit(hit, thread->registers, spec, flags);
		/*
		 * Values are sent before a wait too, since the calls that return here end when the
		 * wait starts.
		 */
		floats_are_saved = capture_values(thread, hold, spec, floats_are_saved);
		place_on_goroutine(thread, hit, spec);
		if (round == 2 || hit->head.flags || !needs_growth(hit, spec, flags))
			break;
		__u8 hit_flags = wait_for_growth(thread, hold, flags, round == 1);

		if (hit_flags & RING_UNANSWERED)
			note_passed(hit->cookie);
		hit->head = make_head(RING_HIT, thread);
		hit->head.flags = hit_flags;
	}
	if (hit->head.flags & RING_PARKED)
		thread->parked = PARK_COMING;
}

/*
 * Asks the keeper to hold the fork or exec that the thread is about to make. This runs after the
 * hit is sent, so that the wait lies within the call that spawns.
 */
static __always_inline void watch_spawn(struct thread_state *thread, struct ring_hold *hold)
{
	if (spawn_is_watched(thread))
		return;
	bool was_parked = thread->parked;
	struct ring_head head = make_head(RING_PARK, thread);

	if (!was_parked)
		send_bulk(&head, sizeof(head));
	hold->hit.head = head;
	if (hold_thread(thread, hold, WAIT_SPAWN | WAIT_PARKABLE) & WAIT_PARKED)
		thread->parked = PARK_COMING;
	else if (!was_parked)
		end_parking(thread);
}

/* It is global, so that it adds nothing to the stack that a runtime's walk needs. */
__noinline int send_capture_cost(const struct ring_hit *hit)
{
	struct ring_capture *record =
		hit && bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <= ring_limit
			? bpf_ringbuf_reserve(&ring, sizeof(*record), 0)
			: NULL;

	if (!record)
		return 0;
	record->head = hit->head;
	record->head.kind = RING_CAPTURE;
	record->probe = COOKIE_PROBE(hit->cookie);
	record->ns = bpf_ktime_get_ns() - hit->head.time;
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

static __always_inline int handle_hit(void *context, bool with_stack, bool with_readings)
{
	struct ring_hold hold = { 0 };
	struct ring_hit *hit = &hold.hit;
	struct probe_spec *spec;
	struct thread_state *thread = begin_hit(context, hit, &spec);

	if (!thread)
		return 0;
	__u16 flags = spec->flags;
	bool is_plain = !with_stack && !spec->values;

	/* Most hits need neither values nor a wait, and skip the slow path. */
	if (is_plain)
		read_hit(hit, thread->registers, spec, flags);
	if (!is_plain || needs_growth(hit, spec, flags)) {
		if (with_readings)
			send_readings(thread, hit, spec, true, false);
		read_hit_and_wait(thread, &hold, spec);
		if (with_readings)
			send_readings(thread, hit, spec, true, true);
	} else {
		if (with_readings)
			send_readings(thread, hit, spec, false, false);
		place_on_goroutine(thread, hit, spec);
	}
	if (with_stack && (spec->flags & PROBE_READ_STACK))
		capture_call_stack(thread, &hit->head, thread->registers);
	if (with_stack && (capture_function(find_value_set(spec->values), hit, thread) ||
			   (spec->flags & PROBE_READ_STACK)))
		send_capture_cost(hit);
	send_hit(thread, hit, spec->flags);
	if (has_keeper && (flags & PROBE_WATCH_SPAWN))
		watch_spawn(thread, &hold);
	return 0;
}

SEC("?uprobe.s")
int on_probe(void *context)
{
	return handle_hit(context, false, false);
}

/* Loaded instead of on_probe for the read= trigger and for --watch. */
SEC("?uprobe.s")
int on_probe_with_readings(void *context)
{
	return handle_hit(context, false, true);
}

/* A program that may sleep cannot read perf events, so this one runs ahead of it at each probe. */
SEC("?uprobe")
int before_probe(void *context)
{
	__u32 id = COOKIE_PROBE(bpf_get_attach_cookie(context));
	const struct probe_spec *spec = bpf_map_lookup_elem(&probes, &id);

	if (reads_pmu() && armed && spec && wants_counters(spec) && current_thread())
		read_pmu();
	return 0;
}

/*
 * Loaded instead of on_probe for the stack trigger. It is a separate program because before 6.8,
 * Linux verifies even code that never runs.
 */
SEC("?uprobe.s")
int on_probe_with_stack(void *context)
{
	return handle_hit(context, true, true);
}

/* The uretprobe, for --exits=uretprobe. */
SEC("uprobe.s")
int on_return(void *context)
{
	struct ring_hold hold = { 0 };
	struct ring_hit *hit = &hold.hit;
	struct probe_spec *spec;
	struct thread_state *thread = begin_hit(context, hit, &spec);

	if (!thread)
		return 0;
	hit->frame = hit->stack_pointer = thread->registers[ARCH_SP];
	send_readings(thread, hit, spec, true, false);
	capture_values(thread, &hold, spec, false);
	send_readings(thread, hit, spec, true, true);
	send_hit(thread, hit, EFFECT_LEAVE);
	return 0;
}
