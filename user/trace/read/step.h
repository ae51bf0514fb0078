/* A step is one thing that happened to a task: an event before the filters on its callers. */
#pragma once

#include "user/trace/decode/catalog.h"

enum step_kind {
	STEP_ENTRY,
	STEP_EXIT,
	STEP_LOST,
	STEP_INSTANT,
	STEP_SWITCH_OUT, /* its address is an event id that tells a sleep from a pre-emption */
	STEP_SWITCH_IN,
	STEP_SESSION,
	STEP_WAIT_BEGIN, /* for the tracer */
	STEP_WAIT_END,
};

struct step {
	uint64_t time;
	uint64_t address; /* or a count of lost records */
	union {
		struct resolved_function *function; /* NULL if only the depth is known */
		struct session *session;
	};
	struct event_details *details; /* or NULL */
	uint64_t cost_ns;	       /* entry and exit: what tracing has cost the task so far */
	uint32_t call_count;	       /* entry and exit: the task's entries so far; it wraps */
	uint8_t marks;
	uint8_t kind;
	bool is_plain; /* an entry or exit as recorded, with no marks or details */
	bool made_up : 1;
	bool too_short : 1; /* a switch-out that -t leaves out */
	bool asked_for : 1; /* a task's start, rename or exit that -E named */
};
