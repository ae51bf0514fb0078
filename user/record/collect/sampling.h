/* The part of a recording that captures stacks: -g, --off-cpu and the stack trigger. */
#pragma once

#include "user/record/kernel/tracer.h"

struct recording;
struct sampling;

/* Before the BPF is loaded. */
void sampling_configure(const struct recording *recording, struct tracer_bpf *bpf);
/* After it is loaded. Leaves `*out` NULL if no stack is wanted, which the calls below accept. */
MUST_CHECK struct error *sampling_new(struct recording *recording, struct sampling **out);
void sampling_free(struct sampling *sampling);

/* Once there is a writer, and before any thread is adopted. */
MUST_CHECK struct error *sampling_start(struct sampling *sampling);
/* It must see every record of the ring. */
void sampling_observe(struct sampling *sampling, const struct ring_head *record);
/* Call it when the ring has been drained up to `time`. */
void sampling_catch_up(struct sampling *sampling, uint64_t time);
/* While paused the clocks do not tick. A sleeper's blocked time ends, until its next stack dump. */
void sampling_pause(struct sampling *sampling, bool paused, uint64_t time);
/* Ends the blocked time of sleeping threads, and notes what is missing. Nothing is recorded after.
 */
void sampling_finish(struct sampling *sampling, uint64_t time);

/*
 * The callers of a call that began at the thread's current hit, as struct stack_frame. With
 * `inside_callee`, the hit lay in the called function.
 */
GArray *sampling_call_stack(struct sampling *sampling, int tid, uint64_t hit_time,
			    bool inside_callee);
