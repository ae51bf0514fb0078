/* Follows the code that sampled processes map, with no probe and also once they have ended. */
#pragma once

#include "user/record/outcome/outcome.h"
#include "user/runtime/runtimes.h"
#include "user/sampling/clocks.h"
#include "user/sampling/code_space.h"

struct sampled_code;

/* The arguments must outlive it. `symbol_directory` may be NULL. */
struct sampled_code *sampled_code_new(struct sample_writer *samples, struct runtimes *runtimes,
				      struct outcome *outcome, const char *symbol_directory);
void sampled_code_free(struct sampled_code *code);

/* For a process that was running already. It reads the symbols of all that it maps. */
void sampled_code_attach(struct sampled_code *code, int pid);
/* With a `parent` that is not followed, the process has no code until it execs. */
void sampled_code_fork(struct sampled_code *code, int pid, int parent, uint64_t time);
void sampled_code_change(struct sampled_code *code, const struct space_change *change);
void sampled_code_end(struct sampled_code *code, int pid);
/* NULL if the process is not followed. */
GArray *sampled_code_space(const struct sampled_code *code, int pid);
