/* A thread's open frames, and where an address lies among them. Only the shadow stack uses this. */
#pragma once

#include "user/base/containers.h"
#include "user/calls/call_filter.h"
#include "user/calls/suspended.h"

/* Frames further apart than a default stack is long are on different stacks. */
#define STACK_SPAN (8 << 20)

struct shadow_stack {
	struct call_filter *filter;
	struct suspended *suspended;
	GArray *frames;
	unsigned room;		      /* of the frames */
	GArray *cut;		      /* the frames that the last shadow_stack_cut() ended */
	struct function *kernel_call; /* the one that is open beneath the frames, or NULL */
	bool has_seen_trigger;
	unsigned handlers;
	unsigned hijacked;
	bool after_loss;  /* hits may come from calls whose entry was lost */
	uint64_t orphans; /* the calls that those made */
};

static inline struct frame *frame_at(const struct shadow_stack *stack, unsigned depth)
{
	return &g_array_index(stack->frames, struct frame, depth);
}

static inline struct frame *top(const struct shadow_stack *stack)
{
	return stack->frames->len ? ARRAY_LAST(struct frame, stack->frames) : NULL;
}

/* Any sign of the thread's own code shows that its kernel call is over. */
static inline void stack_end_kernel_call(struct shadow_stack *stack, uint64_t time, unsigned marks)
{
	if (G_LIKELY(!stack->kernel_call))
		return;
	stack->kernel_call = NULL;
	call_filter_exit(stack->filter, time, marks);
}

void stack_push(struct shadow_stack *stack, uint64_t time, const struct frame *frame,
		unsigned marks);
void stack_pop_to(struct shadow_stack *stack, unsigned depth, uint64_t time, unsigned marks);
/* Ends frames as stack_pop_to() does, but keeps them in case a later hit resumes them. */
void stack_suspend_to(struct shadow_stack *stack, unsigned depth, uint64_t time, unsigned marks);
/* How many of the first `depth` frames are left when those below `address` end. */
unsigned stack_depth_at(const struct shadow_stack *stack, unsigned depth, uint64_t address);
/*
 * The same, for an address that may be on any stack. False if it is on none that has frames open.
 */
bool stack_locate(const struct shadow_stack *stack, uint64_t address, unsigned *depth);
