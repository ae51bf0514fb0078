/*
 * The policy that keeps the targets' time in traps under a limit: it picks the probes to mute, and
 * says when the plan may not grow. It reads no clock and touches no probe; monitor.h does that.
 */
#pragma once

#include "user/base/clock.h"
#include "user/record/request/record_options.h"
#include "user/record/source/source.h"

/* A shorter window has too few hits to judge by. */
#define MIN_WINDOW_NS (10 * NS_PER_MS)

enum muting {
	NO_MUTING,
	MUTING_IN_LARGE_PROGRAMS, /* only the probes that are incidental there */
	MUTING_ANYWHERE,
};

struct governor {
	enum muting muting;
	double max_share;
	uint64_t growth_paid_until; /* when the time spent on growth will have been earned */
};

/* The period that a set of loads was counted in. */
struct window {
	uint64_t end;
	uint64_t elapsed_ns;
	uint64_t cpu_ns; /* that the targets used, or 0 if that is unknown */
};

/* `min_time_ns` is -t, and `actions` are those of all patterns and triggers. */
struct governor governor_for(const struct record_options *options, uint64_t min_time_ns,
			     unsigned actions);
/*
 * Cuts `loads`, an array of struct probe_load, down to those to mute, costliest first. Returns
 * whether the window is over; otherwise it goes on counting.
 */
bool governor_decide(struct governor *governor, struct window window, GArray *loads);
/* Growing the plan costs the target too: its thread waits, and its memory map is locked. */
void governor_charge_growth(struct governor *governor, uint64_t now, uint64_t ns);
/* While it does, a hit that needs the plan to grow is only flagged as unanswered. */
bool governor_pauses_growth(const struct governor *governor, uint64_t now);
