/* How the text views print. */
#pragma once

#include <stdbool.h>

enum color_mode {
	COLOR_MODE_AUTO,
	COLOR_MODE_ALWAYS,
	COLOR_MODE_NEVER,
};

struct view_options {
	enum color_mode color;
	bool no_pager;
	bool srcline;
	bool libname;
	bool wakeups;
	bool live_report;

	/* replay */
	const char *fields;
	bool flat;
	bool no_merge;
	bool no_comment;
	bool no_callsite;
	bool column_view;
	unsigned column_offset;
	bool task_newline;
	bool recording_has_roots; /* live: it has -F, which its replay is not given */

	/* info */
	bool list_symbols;
	bool list_tasks;
};
