/* A trace, and the part of it that a view is to show. */
#pragma once

#include "user/trace/read/reader.h"

struct sample_choice {
	bool wanted; /* even if the trace has calls */
	bool hidden; /* --no-sample: none go beneath calls */
	bool off_cpu;
	bool timed;	   /* the view needs each sample, and not only their sums */
	bool beside_calls; /* it shows calls too, so a filter need not match any sample */
	bool no_children;  /* --dsos and --symbols look only at the function that ran */
	/* Each is NULL or a list, separated by commas or, for symbols, by semicolons. */
	const char *comms;
	const char *pids;
	const char *dsos;
	const char *symbols;
};

struct trace_source {
	const char *directory;
	struct filter_options filter;
	struct reader_options options;
	struct sample_choice samples;
};
