/* Writes the calls that pass the filters to the trace, with their names, values and stacks. */
#pragma once

#include "user/calls/call_site.h"
#include "user/filter/signal_triggers.h"
#include "user/record/outcome/call_watcher.h"
#include "user/record/outcome/flight_recorder.h"
#include "user/record/sample/sampling.h"
#include "user/record/source/source.h"

/* Where the calls, events and switches of all threads go. */
struct trace_sink {
	struct filter_state filters;
	const struct signal_triggers *signals;
	struct outcome *outcome;
	const struct call_watcher *watcher; /* or NULL */
	struct flight_recorder *flight;	    /* or NULL */
	struct sampling *sampling;	    /* or NULL */
	GHashTable *writer_modules;	    /* by module */
	struct call_sites *call_sites;
	GArray *js_functions;  /* for js_calls.h: two for each sampled frame */
	uint64_t flows;	       /* how many requests have been given a number */
	unsigned go_processes; /* and how many processes have had goroutines */
	const struct hit_costs *costs;
	uint64_t usual_hit_ns;
	bool sched_events;
	bool has_watch_points;
	bool nop; /* hits are dropped as they arrive */
};

/* Its context is a struct thread. */
extern const struct call_sink trace_sink_ops;

/* What the process's records have for a call whose `actual` is known. 0 before its first one. */
uint64_t trace_sink_known_address(const struct process *process, struct callee callee);
