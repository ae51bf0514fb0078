/* Explains one long turn of an event loop by the samples that were taken in it. */
#pragma once

#include "user/base/clock.h"
#include "user/view/stalls/functions.h"

#define DEFAULT_STALL_NS (20 * NS_PER_MS)

/* The samples of one turn, summed by stack. Its size is bounded, however long the turn lasts. */
struct turn_samples *turn_samples_new(void);
void turn_samples_free(struct turn_samples *samples);
void turn_samples_add(struct turn_samples *samples, struct sampled_functions *functions,
		      const struct watched_sample *sample);

/* Its times are estimates. */
struct stall_node {
	const struct sampled_function *function;
	double ns;
	GPtrArray *children; /* the user's own code first, and then the heaviest */
};

struct stall {
	struct sample_turn_record turn;
	uint64_t wall_time; /* of its start, in nanoseconds since 1970 */
	/* These four add up to the duration. The collections' share of the first two is estimated.
	 */
	uint64_t cpu_ns;
	uint64_t blocked_ns;
	uint64_t runnable_ns;
	uint64_t collection_ns;
	unsigned sample_count;
	const struct sampled_function *cause;
	struct stall_node *tree; /* what ran and slept, with the runtime's frames folded */
};

/*
 * `samples` may be NULL. A turn is blamed on its waits for a CPU if they are most of it, and the
 * rest would be no stall, by `min_ns` or by default.
 */
struct stall *stall_new(const struct sample_turn_record *turn, const struct turn_samples *samples,
			uint64_t min_ns);
void stall_free(struct stall *stall);
DEFINE_AUTO(stall)
