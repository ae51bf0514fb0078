/* What report, graph and tui show. */
#pragma once

#include "user/view/options/trace_source.h"

enum report_format {
	REPORT_FORMAT_TEXT,
	REPORT_FORMAT_HTML,
	REPORT_FORMAT_JSON,
	REPORT_FORMAT_CSV,
};

enum diff_column {
	DIFF_COLUMN_BASE,
	DIFF_COLUMN_OTHER,
	DIFF_COLUMN_CHANGE,
};

struct diff_policy {
	bool signed_order; /* growth first, rather than the largest change either way */
	bool percent;
	bool full;
};

struct diff_threshold {
	bool is_set;
	double percent;
};

/* How report lists samples. */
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

struct report_options {
	const char *fields;
	const char *sort_keys;
	enum report_format format;
	bool avg_total;
	bool avg_self;
	bool by_task;
	bool srcline;
	const char *histogram_function;

	const char *diff_directory;
	struct diff_policy diff_policy;
	enum diff_column sort_column;
	struct diff_threshold diff_threshold;
	double diff_scale; /* 0 to work it out from the traces */

	struct sample_choice samples;
	struct sample_layout sample_layout;
	const char *output_path;

	bool start_with_report; /* tui */
};
