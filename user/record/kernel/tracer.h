/* The loaded BPF programs and their maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "schema/probe.h"
#include "schema/ring.h"
#include "user/base/error.h"
#include "user/record/kernel/features.h"
#include "user/record/kernel/wait_board.h"
#include "user/record/uprobe/single_probes.h"
#include "user/record/uprobe/uprobes.h"

/* The skeleton in <tracer.skel.h>, with every program, map and global by name. */
struct tracer_bpf;

struct tracer_options {
	uint64_t buffer_bytes;
	unsigned probe_capacity;
	struct waits *waits; /* may be NULL if no thread will wait */
	bool has_keeper;
	bool sched_events;
	bool uretprobes;
	/*
	 * Runs before the load, if set. It may set constants, size maps, and turn on the programs
	 * whose section name starts with '?'. Those of a raw tracepoint are attached too.
	 * `bpf->rodata->has_btf` is set by then; without it, tp_btf programs stay off.
	 */
	void (*configure)(void *context, struct tracer_bpf *bpf);
	void *context;
};

struct tracer;

MUST_CHECK struct error *tracer_new(const struct tracer_options *options, struct tracer **out);
void tracer_free(struct tracer *tracer);
DEFINE_AUTO(tracer)

struct tracer_bpf *tracer_skeleton(const struct tracer *tracer);
const struct kernel_features *tracer_features(const struct tracer *tracer);
/* NULL where the kernel has uprobe_multi. */
struct single_probes *tracer_single_probes(const struct tracer *tracer);

/* For a command that outlives the tracer: what reports its signals. The caller closes it. */
int tracer_take_signal_link(struct tracer *tracer);

/* Follows the threads of a process, and from then on their children. Each gives a RING_ADOPT. */
MUST_CHECK struct error *tracer_adopt(struct tracer *tracer, int pid);
/* Until then hits are counted but not sent. */
void tracer_arm(struct tracer *tracer);
/* Stops sending, and lets every waiting thread go. */
void tracer_disarm(struct tracer *tracer);

/* While paused, a hit that needs the plan to grow is only flagged as unanswered. */
void tracer_pause_growth(struct tracer *tracer, bool paused);

/* Becomes readable, edge-triggered, when the ring needs attention after tracer_will_sleep(). */
int tracer_wakeup_fd(const struct tracer *tracer);
void tracer_will_sleep(struct tracer *tracer);
/* Handles the records made so far, in order. Returns whether more have come meanwhile. */
bool tracer_drain(struct tracer *tracer,
		  void (*handle)(void *context, const struct ring_head *record), void *context);

void tracer_publish(struct tracer *tracer, uint32_t probe, const struct probe_spec *spec);
/* The same, but the probe loses no flag, so threads go on waiting for what they did. */
void tracer_publish_gains(struct tracer *tracer, uint32_t probe, const struct probe_spec *spec);
/* Wraps around. */
uint32_t tracer_hit_count(const struct tracer *tracer, uint32_t probe);
/* The mean time of bpf/pace.h's work since the last call, or 0 if it was timed too rarely. */
double tracer_take_pace(struct tracer *tracer);
/* False if the table is full. */
bool tracer_know(struct tracer *tracer, const struct known_key *key, uint32_t depth_left);
void tracer_forget(struct tracer *tracer, const struct known_key *key);

/* Without BTF, a thread gives up its CPU while it waits only if its process was announced. */
void tracer_expect_holds(struct tracer *tracer, int pid, bool expected);

/* Returns the link's descriptor, or a negated errno value. */
int tracer_link(struct tracer *tracer, const struct link_request *request);

/* Asks for a RING_STACK_DUMP, and takes it now if the thread is off the CPU. Returns whether it
 * did.
 */
bool tracer_request_stack_dump(struct tracer *tracer, int tid);
/* Takes the stack dump when the thread next runs, for as long as the descriptor is open. May be -1.
 */
int tracer_stack_dump_timer(struct tracer *tracer, int tid);
void tracer_cancel_stack_dump(struct tracer *tracer, int tid);
/* Hits look for requests only while this is set. */
void tracer_expect_stack_dumps(struct tracer *tracer, bool expected);

/* Hands over a RING_LOSS for each thread that has lost hits since its last record. */
void tracer_unsent_losses(struct tracer *tracer,
			  void (*handle)(void *context, const struct ring_head *record),
			  void *context);
uint64_t tracer_lost_switches(const struct tracer *tracer);
uint64_t tracer_lost_task_records(const struct tracer *tracer);
