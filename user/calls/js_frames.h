/*
 * Puts JavaScript's calls on a shadow stack. They share the thread's stack with native calls, so
 * frame addresses order them all. Every one ends at a hit, whether it returns or throws.
 */
#pragma once

#include "user/calls/shadow_stack.h"

/* The interpreter enters `function` in the hit's frame. */
void js_frames_enter(struct shadow_stack *stack, const struct hit *hit, struct function *function);
/* V8 is about to call a native function for JavaScript. It is shown as a leaf. */
void js_frames_call_binding(struct shadow_stack *stack, const struct hit *hit,
			    struct function *binding);
/* The frames beneath the hit's have returned, or an exception has dropped them. */
void js_frames_return(struct shadow_stack *stack, const struct hit *hit);
