/* Which samples a view shows, and how report lists them. */
#pragma once

#include <stdbool.h>

struct sample_choice {
	bool wanted; /* even if the trace has calls */
	bool off_cpu;
	bool no_children; /* --dsos and --symbols look only at the function that ran */
	/* Lists with commas, but the last with semicolons, or NULL. */
	const char *comms;
	const char *pids;
	const char *dsos;
	const char *symbols;
};

enum sample_tree {
	SAMPLE_TREE_NONE,
	SAMPLE_TREE_CALLER, /* what a function calls */
	SAMPLE_TREE_CALLEE, /* what calls it */
};

struct sample_layout {
	enum sample_tree tree;
	bool brief_trees;
	bool children;
	bool counts;
	bool raw_period;
	double percent_limit;
	unsigned max_stack; /* 0 for no limit */
};
