/* Picks the stalls out of a stream of samples and turns, and sums it up in bounded memory. */
#pragma once

#include "user/trace/common/folding.h"
#include "user/trace/common/histogram.h"
#include "user/view/stalls/stall.h"

struct stall_finder_options {
	uint64_t min_ns;
	enum demangle_mode demangle;
	/* Called for each stall, and with `lasts` for one that is still going on. May be NULL. */
	void (*found)(void *context, const struct stall *stall, bool lasts);
	void *context;
	struct folding folding;
};

struct cause_sum {
	const struct sampled_function *cause;
	uint64_t count;
	uint64_t total_ns;
	uint64_t longest_ns;
};

struct loop_sum {
	int tid; /* 0 for all the loops that came after the first few hundred */
	char name[16];
	uint64_t count;
	uint64_t longest_ns;
	struct histogram durations;
};

/* The samples taken within traced calls whose innermost own function is this one. */
struct own_time {
	const struct sampled_function *function;
	uint64_t samples;
};

/* Read-only for its users. */
struct stall_finder {
	struct stall_finder_options options;
	struct sample_watcher watcher; /* feeds it */
	struct sampled_functions *functions;
	GHashTable *open_turns; /* by tid */
	GHashTable *causes;	/* struct cause_sum, by function */
	GHashTable *loops;	/* struct loop_sum, by tid */
	GHashTable *own_times;	/* struct own_time, by function */
	struct stall *longest;	/* or NULL */
	uint64_t wall_offset;
};

struct stall_finder *stall_finder_new(const struct stall_finder_options *options);
void stall_finder_free(struct stall_finder *finder);
DEFINE_AUTO(stall_finder)
