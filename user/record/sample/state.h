/* The state of the sampler, which the modules of this folder share. */
#pragma once

#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/record/sample/late_programs.h"
#include "user/record/sample/setup.h"
#include "user/record/sample/turns.h"
#include "user/sampling/sampled_code.h"
#include "user/sampling/sampled_thread.h"

struct sampling {
	struct sampling_setup setup;
	const struct sampling_options *options;
	struct tracer *tracer;
	struct tracer_bpf *bpf;
	struct late_programs *late; /* the default sampler's, until they are attached */
	struct clocks *clocks;
	struct frame_namers *runtimes;
	struct inlined_frames *inlined; /* or NULL */
	struct sampled_code *code;
	struct turns *turns;
	struct sample_collector collector;
	GHashTable *threads;	   /* by tid */
	GHashTable *thread_counts; /* by pid */
	GHashTable *unclocked; /* struct ring_task, by tid: those that the default sampler lacks */
	GArray *frame_names;   /* struct sample_frame_name */
	bool has_begun;
	uint64_t armed_at;
	uint64_t lost;
};

/* Whether each thread is followed from its start, by perf events that it inherits. */
static inline bool follows_all(const struct sampling_setup *setup)
{
	return sampling_is_on(setup->options) || setup->captures_calls;
}

static inline bool uses_tick(const struct sampling *sampling)
{
	return sampling->bpf->rodata->tick_period_ns;
}

static inline struct sampled_thread *find_thread(const struct sampling *sampling, int tid)
{
	return g_hash_table_lookup(sampling->threads, KEY(tid));
}

static inline GArray *mappings_of(const struct sampling *sampling,
				  const struct sampled_thread *thread)
{
	return sampled_code_mappings(sampling->code, sampled_thread_pid(thread));
}
