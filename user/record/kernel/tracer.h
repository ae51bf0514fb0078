/* The loaded BPF programs and their maps. */
#pragma once

#include "schema/probe.h"
#include "schema/ring.h"
#include "user/record/kernel/features.h"
#include "user/record/kernel/uprobes.h"
#include "user/record/kernel/wait_board.h"

/* The skeleton in <tracer.skel.h>. A map or global with one user is left to that module. */
struct tracer_bpf;

struct tracer_options {
	uint64_t buffer_bytes;
	unsigned probe_capacity;
	struct waits *waits; /* may be NULL if no thread will wait */
	bool has_keeper;
	bool wants_stubs;
	bool sched_events;
	bool uretprobes;
	bool verbose; /* print libbpf's warnings and the verifier's effort */
	/*
	 * Runs before the load, if set. It may set constants, size maps, and turn on the programs
	 * whose section name starts with '?'. Those of a raw tracepoint are attached too, unless it
	 * turns their autoattach off. `bpf->rodata->has_btf` is set by then; without it, tp_btf
	 * programs stay off.
	 */
	void (*configure)(void *context, struct tracer_bpf *bpf);
	void *context;
};

/*
 * Without uprobe_multi each probe is a link. The kernel removes those one at a time, tens of
 * milliseconds each, under a lock that placing a probe needs too. So many take a minute or two.
 */
#define MAX_SINGLE_PROBES 2000

struct single_probes {
	unsigned limit; /* for a plan, so that descriptors are left for further processes */
};

typedef void record_handler(void *context, const struct ring_head *record);

struct tracer;

MUST_CHECK struct error *tracer_new(const struct tracer_options *options, struct tracer **out);
void tracer_free(struct tracer *tracer);
DEFINE_AUTO(tracer)

struct tracer_bpf *tracer_skeleton(const struct tracer *tracer);
const struct kernel_features *tracer_features(const struct tracer *tracer);
/*
 * Opens a second copy of the BPF object, or returns NULL. The caller closes `*btf_fd` once the copy
 * is loaded.
 */
struct tracer_bpf *tracer_open_copy(const struct tracer *tracer, int *btf_fd);
/* NULL where the kernel has uprobe_multi. */
const struct single_probes *tracer_single_probes(const struct tracer *tracer);

/* Attaches a raw tracepoint's program until the tracer is freed. */
MUST_CHECK struct error *tracer_attach(struct tracer *tracer, const struct bpf_program *program);
/* The link that reports signals, for a command that outlives the tracer. The caller closes it. */
int tracer_take_signal_link(struct tracer *tracer);

/* Starts sending hits, which until then are only counted. Returns the time. */
uint64_t tracer_arm(struct tracer *tracer);
/* Stops sending, and lets every waiting thread go. */
void tracer_disarm(struct tracer *tracer);

/* Handles the records made so far, in order. Returns whether more have come meanwhile. */
bool tracer_drain(struct tracer *tracer, record_handler *handle, void *context);

/* Spins until there is a record, or until this time. Returns whether there is one. */
bool tracer_spin(const struct tracer *tracer, uint64_t until);
/* All the records from before this time have been handled. */
uint64_t tracer_drained_until(const struct tracer *tracer);
/* When it was last disarmed, or UINT64_MAX while it is armed. */
uint64_t tracer_armed_until(const struct tracer *tracer);

/* For a probe that may be firing. With `keeps_flags` it loses no flag, so threads still wait at it.
 */
void probe_spec_update(struct probe_spec *row, struct probe_spec spec, bool keeps_flags);
/* The same for a probe's row in BPF. */
void tracer_publish(struct tracer *tracer, uint32_t probe, struct probe_spec spec,
		    bool keeps_flags);
/* The count wraps around. */
uint32_t tracer_hit_count(const struct tracer *tracer, uint32_t probe);

/* Returns the link's descriptor, or a negated errno value. */
int tracer_link(struct tracer *tracer, const struct link_request *request);
/* Hands over a RING_LOSS for each thread that has lost hits since its last record. */
void tracer_unsent_losses(struct tracer *tracer, record_handler *handle, void *context);
