/*
 * Keeps the mappings of sampled processes up with perf's records, which need no probe, come in time
 * order with the samples, and are still there when a process has ended.
 */
#pragma once

#include "user/code/module_cache.h"
#include "user/runtime/frame_namers.h"
#include "user/sampling/clocks.h"

/* Both must outlive it. */
struct sampled_code *sampled_code_new(struct module_cache *cache, struct frame_namers *runtimes);
void sampled_code_free(struct sampled_code *code);

/* Each error is about a file whose samples will have no names. The process is followed anyway. */

/* For a process that was running already. */
MUST_CHECK struct error *sampled_code_attach(struct sampled_code *code, int pid);
/* With a `parent` that is not followed, the process has no code until it execs. */
void sampled_code_fork(struct sampled_code *code, int pid, int parent, uint64_t time);
MUST_CHECK struct error *sampled_code_change(struct sampled_code *code,
					     const struct mapping_change *change);
void sampled_code_end(struct sampled_code *code, int pid);
/* NULL if the process is not followed. */
GArray *sampled_code_mappings(const struct sampled_code *code, int pid);
