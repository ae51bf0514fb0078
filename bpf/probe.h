/* What runs at each uprobe. It applies no filter: the collector decides what a hit means. */
#pragma once

#include "bpf/hold.h"
#include "bpf/snapshot.h"

#define MAX_KNOWN_ADDRESSES (1 << 17)

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct probe_spec);
} probes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_KNOWN_ADDRESSES);
	__type(key, struct known_key);
	__type(value, __u32);
} known SEC(".maps");

static __always_inline __u64 register_value(const __u64 *registers, __u64 number)
{
	barrier_var(number);
	return number < ARCH_REGISTER_COUNT ? registers[number] : 0;
}

static __always_inline __u64 evaluate(const __u64 *registers, const struct operand *operand)
{
	__u64 value = register_value(registers, operand->base) +
		      (register_value(registers, operand->index) << (operand->shift & 3)) +
		      operand->displacement;

	return operand->in_memory ? arch_read_word(value) : value;
}

static __always_inline bool is_unknown(const struct ring_hit *hit, __u8 hold, __u64 address,
				       __u32 reach)
{
	struct known_key key = { address, COOKIE_SPACE(hit->cookie),
				 KNOWN_HOLD(hold, COOKIE_PROBE(hit->cookie)) };
	const __u32 *planned = hold && address ? bpf_map_lookup_elem(&known, &key) : NULL;

	return hold && address && (!planned || *planned < reach);
}

static __always_inline bool needs_growth(const struct ring_hit *hit, const struct probe_spec *spec,
					 __u8 flags)
{
	return (flags & PROBE_HOLD_ALWAYS) ||
	       is_unknown(hit, flags & PROBE_HOLD_CALLEE, hit->target, spec->reach) ||
	       is_unknown(hit, flags & PROBE_HOLD_EXITS, hit->target, 0) ||
	       is_unknown(hit, flags & PROBE_HOLD_RETURN, hit->return_address, 0);
}

/* Hits may follow only once the loss before them has been reported. */
static __always_inline bool report_loss(struct thread_state *thread)
{
	if (thread->loss.hits && !send_bulk(&thread->loss, sizeof(thread->loss)))
		return false;
	thread->loss.hits = 0;
	return true;
}

static __always_inline void send_hit(struct thread_state *thread, struct ring_hit *hit,
				     __u32 effects)
{
	struct ring_loss *loss = &thread->loss;
	bool transfers = (effects & (EFFECT_CALL | EFFECT_TAIL)) && hit->target;
	/* A call site and the callee's entry probe report one call between them. */
	bool repeats_call = (effects & EFFECT_ENTRY) && hit->frame == thread->called_frame;
	bool call_was_lost = repeats_call && loss->hits && loss->calls;
	__u64 dead_below = hit->frame + (effects & EFFECT_LEAVE ? 1 : 0);

	thread->called_frame = !transfers	       ? 0
			       : effects & EFFECT_CALL ? hit->stack_pointer
						       : hit->frame;
	loss->calls -= call_was_lost;
	if (report_loss(thread) && send_bulk(hit, sizeof(*hit)))
		return;
	if (!loss->hits) {
		*loss = (struct ring_loss){ .head = hit->head };
		loss->head.kind = RING_LOSS;
	}
	loss->hits++;
	loss->calls += call_was_lost + transfers + ((effects & EFFECT_ENTRY) && !repeats_call);
	if (dead_below > loss->dead_below)
		loss->dead_below = dead_below;
}

static __always_inline struct thread_state *begin_hit(void *context, struct ring_hit *hit,
						      struct probe_spec **spec)
{
	__u64 cookie = bpf_get_attach_cookie(context);
	__u32 id = COOKIE_PROBE(cookie);

	*spec = bpf_map_lookup_elem(&probes, &id);
	if (!*spec)
		return NULL;
	(*spec)->hits++;
	struct thread_state *thread = armed ? find_thread(bpf_get_current_pid_tgid()) : NULL;

	if (!thread)
		return NULL;
	if (claim_snapshot(thread))
		snapshot_current(thread);
	thread->active = true;
	hit->head = make_head(RING_HIT, thread);
	hit->cookie = cookie;
	return thread;
}

static __always_inline void read_hit(struct ring_hit *hit, const __u64 *registers,
				     const struct probe_spec *spec, __u8 flags)
{
	hit->stack_pointer = registers[ARCH_SP];
	hit->frame = evaluate(registers, &spec->frame) + spec->frame_addend;
	if (flags & PROBE_READ_RETURN)
		hit->return_address = arch_return_address(registers, hit->frame);
	if (spec->condition != CONDITION_ALWAYS &&
	    !arch_condition_holds(registers, spec->condition))
		return;
	if (flags & PROBE_READ_LONGJMP)
		hit->target = arch_longjmp_stack(registers);
	else if (flags & PROBE_READ_TARGET)
		hit->target = evaluate(registers, &spec->target);
}

SEC("uprobe.s")
int on_probe(unsigned long *context)
{
	struct ring_hold hold = { 0 };
	struct ring_hit *hit = &hold.hit;
	__u64 registers[ARCH_REGISTER_COUNT];
	struct probe_spec *spec;
	struct thread_state *thread = begin_hit(context, hit, &spec);

	if (!thread)
		return 0;
#pragma unroll
	for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
		registers[i] = ((volatile unsigned long *)context)[i];

	/* Growth can give this very probe a new role, whose callee may need growth in turn. */
	for (int round = 0;; round++) {
		__u8 flags = spec->flags & (round ? ~PROBE_HOLD_ALWAYS : 0xff);

		read_hit(hit, registers, spec, flags);
		if (round == 2 || hit->head.flags || !needs_growth(hit, spec, flags))
			break;
		bool must_wait = flags & PROBE_HOLD_LONG, answered = false;
		bool may_ask = !growth_paused || (flags & PROBE_HOLD_ALWAYS);

		hit->head.kind = RING_HOLD;
		if ((may_ask && report_loss(thread) && !tracer_is_behind(thread)) || must_wait)
			answered = hold_thread(thread, &hold,
					       must_wait ? long_deadline_ns : growth_deadline_ns,
					       registers[ARCH_PC]);
		/* A new time, so that the wait is not billed to the callee. */
		hit->head = make_head(RING_HIT, thread);
		hit->head.flags = answered ? 0 : RING_UNANSWERED;
	}
	send_hit(thread, hit, spec->effects);
	return 0;
}

SEC("uprobe.s")
int on_return(unsigned long *context)
{
	struct ring_hit hit = { 0 };
	struct probe_spec *spec;
	struct thread_state *thread = begin_hit(context, &hit, &spec);

	if (!thread)
		return 0;

	hit.stack_pointer = context[ARCH_SP];
	hit.frame = hit.stack_pointer;
	send_hit(thread, &hit, EFFECT_LEAVE);
	return 0;
}
