/* Says which goroutine made a hit, and where in its stack. See POSITION(). */
#pragma once

#include "bpf/go/memory.h"
#include "schema/probe.h"
#include "schema/ring.h"

#ifdef ARCH_GOROUTINE
/* It is global, so that it is verified once. */
__noinline int go_place_hit(struct thread_state *thread, struct ring_hit *hit, __u8 id_offset,
			    __u8 current_offset)
{
	if (!thread || !hit)
		return 0;
	__u64 g = thread->registers[ARCH_GOROUTINE], sp = hit->stack_pointer;
	struct go_stack stack;

	/* Assembly may use the register, and its caller restores it only after the return. */
	if (!go_runs_on(g, sp, &stack) && !go_runs_on(g = thread->last_goroutine, sp, &stack))
		return 0;
	thread->last_goroutine = g;
	__u64 id = go_word(g + id_offset);

	if (id && hit->frame - sp <= stack.high - sp) {
		hit->stack_pointer = POSITION(id, stack.high - sp);
		hit->frame = POSITION(id, stack.high - hit->frame);
	} else if (!id && current_offset) {
		/* The scheduler runs on the thread's own stack, so the frame stays an address. */
		id = go_word(go_word(go_word(g + GO_G_THREAD) + current_offset) + id_offset);
		if (id)
			hit->stack_pointer = POSITION(id, 0);
	}
	return 0;
}

static __always_inline void place_on_goroutine(struct thread_state *thread, struct ring_hit *hit,
					       const struct probe_spec *spec)
{
	if (spec->goroutine_id)
		go_place_hit(thread, hit, spec->goroutine_id, spec->current_goroutine);
}
#else
#define place_on_goroutine(thread, hit, spec) ((void)0)
#endif
