/* How to record. */
#pragma once

#include "user/filter/signal_triggers.h"
#include "user/filter/watch_points.h"
#include "user/sampling/sampling_options.h"
#include <glib.h>

enum exit_method {
	EXITS_SITES,
	EXITS_URETPROBE,
};

enum engine {
	ENGINE_STUB,
	ENGINE_UPROBE,
};

struct flight_options {
	uint64_t ring_bytes;	/* 0 to write everything to disk */
	unsigned max_snapshots; /* 0 if it was not given */
};

#define DEFAULT_MAX_SNAPSHOTS 10
#define MAX_BUFFER_BYTES (UINT64_C(1) << 30)
#define OVERHEAD_DEFAULT 0.0
#define OVERHEAD_OFF (-1.0)
#define ATTACHED_OVERHEAD_PERCENT 5
#define MIN_SLOW_CALL_NS 1000000

struct record_options {
	GArray *pids; /* int; NULL to launch a command */
	uint64_t duration_ns;
	uint64_t buffer_bytes;
	uint64_t max_bytes;
	double max_overhead_percent; /* or OVERHEAD_DEFAULT or OVERHEAD_OFF */
	struct flight_options flight;
	enum exit_method exits;
	enum engine engine;
	struct sampling_options sampling;
	struct watch_points watch;
	struct signal_triggers signals;
	const char *symbol_directory;
	bool js;
	bool no_follow;
	bool nest_libcall;
	bool kernel;
	bool source_lines;
	bool nop;
	bool fixed_addresses;
	bool prints_result; /* bputrace needs its standard output after the command has started */
	bool verbose;	    /* see struct tracer_options */
};

/* A percentage, or OVERHEAD_OFF. */
static inline double overhead_limit(const struct record_options *options)
{
	if (options->max_overhead_percent != OVERHEAD_DEFAULT)
		return options->max_overhead_percent;
	return options->pids ? ATTACHED_OVERHEAD_PERCENT : OVERHEAD_OFF;
}

/*
 * Under -t, the calls that a large program makes all the time are too short to be shown, yet their
 * probes would be most of each duration that is.
 */
static inline bool mutes_large_programs(const struct record_options *options, uint64_t min_time_ns,
					bool names_functions)
{
	return !options->pids && !options->js &&
	       options->max_overhead_percent == OVERHEAD_DEFAULT &&
	       min_time_ns >= MIN_SLOW_CALL_NS && !names_functions;
}
