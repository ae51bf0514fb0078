/*
 * The part of a recording that captures stacks: -g, --off-cpu, stalls, the stack trigger, and the
 * slow sampler that runs beside the probes by default.
 */
#pragma once

#include "user/record/sample/setup.h"

struct sampling;

/* Call it before the BPF programs are loaded. */
void sampling_configure(const struct sampling_setup *setup, struct tracer_bpf *bpf);
/* Leaves `*out` NULL if no stack is wanted, which the calls below accept. */
MUST_CHECK struct error *sampling_new(const struct sampling_setup *setup, struct tracer *tracer,
				      struct sampling **out);
void sampling_free(struct sampling *sampling);

/* Call it before any thread is adopted. */
MUST_CHECK struct error *sampling_start(struct sampling *sampling, struct writer *writer);
/* Starts the default sampler in a launched command, which has turned out to need it. */
void sampling_start_default(struct sampling *sampling);
/* The tracer was armed at `time`, from which blocked time counts. */
void sampling_arm(struct sampling *sampling, uint64_t time);
/* It must see every record of the ring. `calling_tid` is the task with a traced call open, or 0. */
void sampling_observe(struct sampling *sampling, const struct ring_head *record, int calling_tid);
/* The thread has waited for the tracer. */
void sampling_add_wait(struct sampling *sampling, int tid, uint64_t ns);
/* Call it when the ring has been drained up to `time`. */
void sampling_catch_up(struct sampling *sampling, uint64_t time);
/* While paused, no samples are taken, and blocked time ends until a thread's next stack dump. */
void sampling_pause(struct sampling *sampling, bool paused, uint64_t time);
/* Ends the sampling and the blocked time of sleeping threads, and notes what is missing. */
void sampling_finish(struct sampling *sampling, uint64_t time);
/* Completes the inlined frames. That can take seconds, so the probes should be gone. */
void sampling_finish_inlined(struct sampling *sampling);
/* How many samples the default sampler has taken, which the governor's budget pays for. */
uint64_t sampling_default_count(const struct sampling *sampling);

/*
 * The callers of a call that began at the thread's current hit, as struct stack_frame. With
 * `inside_callee`, the hit lay in the called function.
 */
GArray *sampling_call_stack(struct sampling *sampling, int tid, uint64_t hit_time,
			    bool inside_callee);
/* Describes the function that BPF has given this id. Returns false if it is unknown. */
bool sampling_function(struct sampling *sampling, int pid, uint64_t id, uint64_t time,
		       struct stack_frame *function);
