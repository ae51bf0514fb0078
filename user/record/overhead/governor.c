#include "user/record/overhead/governor.h"

#define LARGE_PROGRAM_PERCENT 10
#define MIN_SLOW_CALL_NS NS_PER_MS
#define WINDOW_NS (100 * NS_PER_MS)
/* Muting down to the limit itself would need another round at the next ripple in the load. */
#define TARGET_SHARE 0.5
#define MIN_USEFUL_SHARE 0.1
/* A probe this much cheaper than the costliest is in other code, which may not speed up with it. */
#define PEER_RATIO 8
/* Growth gets a part of the limit, and may save it up for the burst that a first request needs. */
#define GROWTH_SHARE 0.2
#define GROWTH_SAVING_NS (4 * NS_PER_SEC)
/* Probes added right after muting would only be muted in turn. */
#define GROWTH_REST_NS NS_PER_SEC

struct governor governor_for(const struct record_options *options, uint64_t min_time_ns,
			     unsigned actions)
{
	if (overhead_limit(options) > 0)
		return (struct governor){ MUTING_ANYWHERE,
					  .max_share = overhead_limit(options) / 100 };
	/*
	 * Under -t, the calls that a large program makes all the time are too short to be shown,
	 * yet their traps would be most of each duration that is.
	 */
	if (options->max_overhead_percent == OVERHEAD_DEFAULT && min_time_ns >= MIN_SLOW_CALL_NS &&
	    !(actions & (ACTION_FILTER | ACTION_PATCH)))
		return (struct governor){ MUTING_IN_LARGE_PROGRAMS,
					  .max_share = LARGE_PROGRAM_PERCENT / 100.0 };
	return (struct governor){ .muting = NO_MUTING };
}

/* Drops the loads that may not be muted, and returns the cost of the others. */
static uint64_t keep_candidates(const struct governor *governor, GArray *loads)
{
	uint64_t total_ns = 0;
	unsigned kept = 0;

	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->is_muted || load->is_vital ||
		    (governor->muting != MUTING_ANYWHERE && !load->is_incidental))
			continue;
		total_ns += load->cost_ns;
		g_array_index(loads, struct probe_load, kept++) = *load;
	}
	g_array_set_size(loads, kept);
	return total_ns;
}

static int compare_costliest_first(const void *a, const void *b)
{
	return COMPARE(((const struct probe_load *)b)->cost_ns,
		       ((const struct probe_load *)a)->cost_ns);
}

/* Sorts the loads, and returns how many of the first have to go. */
static unsigned count_to_mute(const struct governor *governor, GArray *loads, uint64_t total_ns,
			      uint64_t available_ns)
{
	uint64_t allowed_ns = TARGET_SHARE * governor->max_share * available_ns;
	/* Without the traps the target runs faster, and hits the probes that stay more often. */
	uint64_t allowed_at_full_speed =
		allowed_ns * MAX(1 - (double)total_ns / available_ns, MIN_USEFUL_SHARE);
	unsigned count = 0;

	g_array_sort(loads, compare_costliest_first);
	uint64_t peer_ns = g_array_index(loads, struct probe_load, 0).cost_ns / PEER_RATIO;

	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (total_ns <= (load->cost_ns >= peer_ns ? allowed_at_full_speed : allowed_ns))
			break;
		total_ns -= load->cost_ns;
		count++;
	}
	return count;
}

bool governor_decide(struct governor *governor, struct window window, GArray *loads)
{
	uint64_t total_ns = keep_candidates(governor, loads);
	/* The limit is a share of one CPU, or of as many as the targets keep busy. */
	uint64_t available_ns = MAX(window.elapsed_ns, window.cpu_ns);
	/* A window ends early only if it has already spent the budget of a whole one. */
	double budget_ns = (1 - GROWTH_SHARE) * governor->max_share * available_ns *
			   MAX(WINDOW_NS, window.elapsed_ns) / window.elapsed_ns;
	bool is_over_budget = total_ns > budget_ns;

	g_array_set_size(
		loads, is_over_budget ? count_to_mute(governor, loads, total_ns, available_ns) : 0);
	if (is_over_budget)
		governor->growth_paid_until = window.end + GROWTH_SAVING_NS + GROWTH_REST_NS;
	return is_over_budget || window.elapsed_ns >= WINDOW_NS;
}

void governor_charge_growth(struct governor *governor, uint64_t now, uint64_t ns)
{
	if (governor->muting == MUTING_ANYWHERE)
		governor->growth_paid_until = MAX(governor->growth_paid_until, now) +
					      ns / (GROWTH_SHARE * governor->max_share);
}

bool governor_pauses_growth(const struct governor *governor, uint64_t now)
{
	return governor->muting == MUTING_ANYWHERE &&
	       governor->growth_paid_until > now + GROWTH_SAVING_NS;
}
