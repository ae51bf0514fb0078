/*
 * The policy that keeps what tracing costs the targets under a limit. Over budget it gives up
 * children, deepest and hottest first. Then it watches the named functions for only part of the
 * time, in windows, and those with a trigger last. It takes each step back when there is room.
 * It reads no clock and touches no probe; monitor.h does that.
 */
#pragma once

#include "user/base/clock.h"
#include "user/record/request/record_options.h"
#include "user/record/source/source.h"

enum muting {
	NO_MUTING,
	MUTING_IN_LARGE_PROGRAMS, /* only the probes that are incidental there, and for good */
	MUTING_IN_SCHEDULERS,	  /* likewise, only those that show goroutines switch */
	MUTING_ANYWHERE,
};

struct period_so_far {
	double available_ns;
	double windowed_ns;
	double named_ns;
};

/* Read-only for its users. */
struct governor {
	enum muting muting;
	bool has_default_limit;
	double max_share;
	uint64_t growth_paid_until; /* when the time spent on growth will have been earned */
	uint64_t growth_rests_until;
	uint64_t growth_rest_ns;
	double burst_spent_ns;
	uint64_t busy_until;

	GArray *muted;	       /* struct given_up */
	uint64_t calm_since;   /* when something was last given up, or considered for taking back */
	uint64_t calm_ns;      /* how long that has to be ago */
	uint64_t restored_at;  /* when something was last taken back */
	double peak_activity;  /* the targets' highest share of the time in their own code, since */
	unsigned calm_periods; /* since a muted load was last tried */

	GArray *windowed; /* struct given_up; all of one rank */
	bool window_is_open;
	uint64_t window_changed_at;
	double window_credit_ns;
	struct period_so_far before; /* at the last decision */
};

/* The time over which a set of loads was counted. */
struct period {
	uint64_t end;
	uint64_t elapsed_ns;
	uint64_t cpu_ns;     /* that the targets used, or 0 if that is unknown */
	uint64_t fixed_ns;   /* what they paid besides the loads, as for samples */
	uint64_t placing_ns; /* and for putting probes in and out for windows */
};

struct given_up {
	struct probe_load load;
	double density; /* its cost for each nanosecond that the targets spent in their own code */
};

/* The arrays hold struct probe_load. */
struct verdict {
	GArray *muted;	    /* for as long as the load lasts */
	GArray *windowed;   /* from now on watched in windows; the first gap starts */
	GArray *restored;   /* watched all the time again */
	GArray *paused;	    /* their window closes */
	GArray *resumed;    /* their window opens */
	double named_share; /* if anything was given up: what the named loads cost, of the time */
	bool ends_period;
};

/* `min_time_ns` is -t, and `actions` are those of all patterns and triggers. */
struct governor governor_for(const struct record_options *options, uint64_t min_time_ns,
			     unsigned actions);
/* For when Go's scheduler is probed. Nobody has asked for that, so by default it has a limit. */
void governor_note_scheduler(struct governor *governor);
void governor_clear(struct governor *governor);

/* `loads` is an array of struct probe_load, counted from the start of the period. */
bool governor_is_over_budget(const struct governor *governor, struct period period, GArray *loads);
struct verdict governor_decide(struct governor *governor, struct period period, GArray *loads);
void verdict_clear(struct verdict *verdict);
/* The lowest --max-overhead under which loads that cost this share of the time would be kept. */
unsigned governor_percent_for(double share);

/* Growing the plan costs the target too: its thread waits, and its memory map is locked. */
void governor_charge_growth(struct governor *governor, uint64_t now, uint64_t ns);
/* A hit that needs the plan to grow when it may not is only flagged as unanswered. */
enum growth_pause governor_growth(const struct governor *governor, uint64_t now);
