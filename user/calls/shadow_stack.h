/*
 * Turns one thread's hits into balanced entries and exits. Each hit carries the CFA of its frame.
 * That ends the frames which lie deeper, and tells a hit in an open call from one in another call
 * of the same function.
 */
#pragma once

#include "user/calls/call_filter.h"
#include "user/calls/suspended.h"
#include "user/plan/process_code.h"

struct hit {
	const struct probe *probe;
	uint64_t time;
	uint64_t frame;
	uint64_t stack_pointer;
	uint64_t target;
	struct callee callee; /* empty unless a call or a jump to another function follows */
	uint64_t return_address;
	const struct return_site *return_site; /* NULL unless the return address was read */
	bool is_on_goroutine; /* whose stack this is, so its addresses are all on that */
	bool unanswered;      /* the plan may not have grown in time */
};

struct shadow_stack;

/* Both must outlive the stack. */
struct shadow_stack *shadow_stack_new(struct call_filter *filter, struct suspended *suspended);
void shadow_stack_free(struct shadow_stack *stack);

void shadow_stack_hit(struct shadow_stack *stack, const struct hit *hit);
/* For a thread that now waits at a probe: ends frames as the hit will, but starts none. */
void shadow_stack_hold(struct shadow_stack *stack, const struct hit *hit);
/*
 * Hits were lost from `time` on. They opened `calls` calls and ended the frames below `dead_below`.
 */
void shadow_stack_lose(struct shadow_stack *stack, uint64_t time, uint64_t calls,
		       uint64_t dead_below);
/* Opens a frame that was entered before it could be seen. Outermost first. */
void shadow_stack_inherit(struct shadow_stack *stack, uint64_t time, const struct frame *frame);
/* The open frames, outermost first: struct frame. */
GArray *shadow_stack_frames(const struct shadow_stack *stack);
/* Whether it has a frame, and nothing is under way that changes what the next hit means. */
bool shadow_stack_is_quiet(const struct shadow_stack *stack);
/*
 * After probes were muted: marks the open frames that depend on them. Returns how many of the
 * frames can stay open; the ends of the others would not be seen.
 */
unsigned shadow_stack_note_muting(struct shadow_stack *stack);
/* Ends those others. */
void shadow_stack_cut(struct shadow_stack *stack, unsigned depth, uint64_t time);
/* Whether the thread has ever been in a function with a time or a snapshot trigger. */
bool shadow_stack_has_seen_trigger(const struct shadow_stack *stack);
/*
 * After a gap in the watching of such functions: opens those of `frames`, the thread's whole stack,
 * that are not open. Their triggers count from the earliest that they may have begun.
 */
void shadow_stack_rejoin(struct shadow_stack *stack, uint64_t time, GArray *frames,
			 uint64_t gap_start);
/* Adds marks to every open frame. */
void shadow_stack_mark(struct shadow_stack *stack, unsigned marks);
/* Ends every frame, for a thread that exits or execs. */
void shadow_stack_unwind(struct shadow_stack *stack, uint64_t time);
/* Reports what is held back, and leaves the open frames open. */
void shadow_stack_finish(struct shadow_stack *stack, uint64_t time);
