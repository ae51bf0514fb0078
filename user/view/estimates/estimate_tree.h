/* The samples beneath one call, or beneath all calls of one path, merged by their frames. */
#pragma once

#include "user/view/estimates/sample_hanger.h"

/* Fewer samples than this could be chance, so they say nothing of code that can be traced. */
#define SUBSTANTIAL_SAMPLES 3

struct estimate_node {
	const struct sampled_function *function; /* NULL for the root */
	struct estimate_node *first_child;
	struct estimate_node *next_sibling;
	uint64_t total_ns;
	uint64_t self_ns;
};

/* Starts zeroed. It is at most OWN_FRAMES_MAX deep, so it can be walked by recursion. */
struct estimate_tree {
	struct estimate_node root;
	uint64_t samples;
	uint64_t findings[SAMPLE_FINDINGS];
};

/* Leaves it zeroed. */
void estimate_tree_clear(struct estimate_tree *tree);
void estimate_tree_add(struct estimate_tree *tree, const struct hung_sample *sample);

/* Whether the samples tell something that the calls traced beneath this one do not. */
bool estimate_tree_adds_to(const struct estimate_tree *tree, const struct hanging_call *call,
			   bool is_default);
/* The same for one sample, in a view that cannot wait for the others of its call. */
bool hung_sample_adds_to_call(const struct hung_sample *sample, bool is_default);

/*
 * Puts the user's own code first and then the heaviest, and drops the branches below `percent` of
 * `whole_ns` or below `min_ns`. The user's scripts are measured against each other alone.
 */
void estimate_tree_prune(struct estimate_tree *tree, unsigned percent, uint64_t whole_ns,
			 uint64_t min_ns);
