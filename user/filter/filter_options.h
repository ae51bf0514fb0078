/* What the user chose to see. Recording and every view take the same options. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "user/binary/demangle.h"

enum match_type {
	MATCH_REGEX,
	MATCH_GLOB,
};

/* One -F, -N, -C, -H, -L, -P, -U, -T, -A, -R or -E. */
struct filter_spec {
	char letter;
	char *text;
};

/* Which frames of a stack count as their callers. */
struct folding {
	bool runtime; /* in a stack that has frames of a script, all the others */
	bool inlined;
};

struct filter_options {
	GArray *specs;	     /* struct filter_spec, in command line order; may be NULL */
	GArray *value_specs; /* the same for -A and -R */
	GArray *event_specs; /* and for -E */
	enum match_type match;
	enum demangle_mode demangle;
	struct folding folding;
	unsigned depth; /* 0 for no limit */
	uint64_t min_time_ns;
	bool min_time_given; /* so that -t 0 overrides the threshold stored in a trace */
	uint64_t min_size;
	bool auto_args;
	bool no_args;
	bool list_events;
	bool start_disabled;
	bool no_libcall;
	bool no_event;
	bool no_sched;
	bool no_sched_preempt;
};
