#include "user/record/overhead/governor.h"

#define LARGE_PROGRAM_PERCENT 10
#define PERIOD_NS (100 * NS_PER_MS)

/* Shares of the limit. A trap also costs the target its caches, which no count shows. */
#define BUDGET_SHARE 0.45
/* That takes nothing from a target with time to spare. */
#define IDLE_SHARE 0.45
/* Nor is that margin worth a missed trigger. */
#define TRIGGER_SHARE 0.4
/* Muting down to the budget itself would need another round at the next ripple in the load. */
#define TARGET_SHARE 0.2
#define WINDOWS_SHARE 0.35
#define MIN_WINDOWS_SHARE 0.15
#define GROWTH_SHARE 0.2
/* A limit that is suggested leaves room for the samples, and for ripples. */
#define SUGGESTED_SHARE 0.35

/* Bursts may spend the limit of this much time, which is then earned back slowly. */
#define BURST_NS (200 * NS_PER_MS)
#define BURST_SHARE 0.05
/* What children keep of the target when named loads need it all, so that the rare ones stay. */
#define MIN_CHILDREN_PART 0.1
#define MIN_USEFUL_SHARE 0.1
/* A probe this much cheaper than the costliest is in other code, which may not speed up with it. */
#define PEER_RATIO 8
#define MAX_DEPTH_WEIGHT 16

/* Growth may save up for the burst that a first request needs. Its last quarter is for roots. */
#define GROWTH_SAVING_NS (4 * NS_PER_SEC)
/* Probes added right after muting would only be muted in turn. */
#define GROWTH_REST_NS NS_PER_SEC
/* A target this busy has requests queued behind any wait, and will make the call again soon. */
#define BUSY_ACTIVITY 0.75
#define BUSY_FOR_NS NS_PER_SEC

#define MIN_CALM_NS NS_PER_SEC
#define MAX_CALM_NS (16 * NS_PER_SEC)
/* A target can be as busy as before in other code, which only a trial shows. */
#define CALM_PERIODS_PER_TRIAL 4
#define MAX_TRIAL_SHARE 0.1

#define GAP_NS (100 * NS_PER_MS)
/* A call that fires a trigger has to outlast any gap, with room for a late window. */
#define GAPS_PER_TRIGGER 4
#define MAX_GAP_OF_TRIGGER 0.3
#define MAX_DEBT_NS NS_PER_SEC

struct governor governor_for(const struct record_options *options, uint64_t min_time_ns,
			     unsigned actions)
{
	struct governor governor = { .muted = ARRAY_NEW(struct given_up),
				     .windowed = ARRAY_NEW(struct given_up),
				     .growth_rest_ns = GROWTH_REST_NS,
				     .calm_ns = MIN_CALM_NS };

	if (overhead_limit(options) > 0) {
		governor.muting = MUTING_ANYWHERE;
		governor.max_share = overhead_limit(options) / 100;
	} else if (mutes_large_programs(options, min_time_ns,
					actions & (ACTION_FILTER | ACTION_PATCH))) {
		governor.muting = MUTING_IN_LARGE_PROGRAMS;
		governor.max_share = LARGE_PROGRAM_PERCENT / 100.0;
	}
	governor.has_default_limit = options->max_overhead_percent == OVERHEAD_DEFAULT;
	return governor;
}

void governor_note_scheduler(struct governor *governor)
{
	if (governor->muting != NO_MUTING || !governor->has_default_limit)
		return;
	governor->muting = MUTING_IN_SCHEDULERS;
	governor->max_share = LARGE_PROGRAM_PERCENT / 100.0;
}

void governor_clear(struct governor *governor)
{
	g_clear_pointer(&governor->muted, g_array_unref);
	g_clear_pointer(&governor->windowed, g_array_unref);
}

void verdict_clear(struct verdict *verdict)
{
	g_array_unref(verdict->muted);
	g_array_unref(verdict->windowed);
	g_array_unref(verdict->restored);
	g_array_unref(verdict->paused);
	g_array_unref(verdict->resumed);
}

unsigned governor_percent_for(double share)
{
	return 100 * share / SUGGESTED_SHARE + 1;
}

static bool may_give_up(const struct governor *governor, const struct probe_load *load)
{
	return !load->is_muted && !load->is_vital && !load->is_windowed &&
	       (governor->muting == MUTING_ANYWHERE || load->is_incidental);
}

/* What a period has cost, in nanoseconds. */
struct account {
	/* The limit is a share of one CPU, or of as many as the targets keep busy. */
	double available;
	double limit;
	double idleness; /* not in nanoseconds, but a share */
	double useful;	 /* spent in the targets' own code */
	double by_rank[RANK_TRIGGER + 1];
	double steady; /* those, and the fixed costs */
	double windowed;
};

static struct account add_up(const struct governor *governor, struct period period, GArray *loads)
{
	struct account account = { .available = MAX(period.elapsed_ns, period.cpu_ns),
				   .steady = governor->muting == MUTING_ANYWHERE ? period.fixed_ns
										 : 0 };
	double busy = period.cpu_ns ?: period.elapsed_ns, all = 0;

	ARRAY_FOREACH (const struct probe_load, load, loads) {
		all += load->cost_ns;
		account.windowed += load->is_windowed ? load->cost_ns : 0;
		if (!may_give_up(governor, load))
			continue;
		account.by_rank[load->rank] += load->cost_ns;
		account.steady += load->cost_ns;
	}
	account.windowed += period.placing_ns;
	account.idleness =
		governor->muting == MUTING_ANYWHERE ? MAX(1 - busy / period.elapsed_ns, 0) : 1;
	account.limit = governor->max_share * account.available;
	account.useful = MAX(busy - all, MIN_USEFUL_SHARE * busy);
	return account;
}

/* What all loads may cost together, before any of it is set aside for windows. */
static double whole_budget_of(const struct account *account)
{
	return (BUDGET_SHARE + IDLE_SHARE * account->idleness) * account->limit +
	       MIN(account->by_rank[RANK_TRIGGER],
		   TRIGGER_SHARE * (1 - account->idleness) * account->limit);
}

static double budget_of(const struct governor *governor, const struct account *account)
{
	return whole_budget_of(account) -
	       (governor->windowed->len ? MIN_WINDOWS_SHARE * account->limit : 0);
}

/* What the period has cost beyond its budget, or that of a whole one if it is younger. */
static double excess_of(const struct governor *governor, struct period period,
			const struct account *account)
{
	return account->steady -
	       budget_of(governor, account) * MAX(PERIOD_NS, period.elapsed_ns) / period.elapsed_ns;
}

static double burst_of(struct period period, const struct account *account)
{
	return account->limit / period.elapsed_ns * BURST_NS * (1 + account->idleness) / 2;
}

static bool is_over(const struct governor *governor, struct period period,
		    const struct account *account)
{
	return excess_of(governor, period, account) >
	       MAX(burst_of(period, account) - governor->burst_spent_ns, 0);
}

bool governor_is_over_budget(const struct governor *governor, struct period period, GArray *loads)
{
	struct account account = add_up(governor, period, loads);

	return is_over(governor, period, &account);
}

/* A probe that has served no call yet has no depth, and counts as the deepest. */
static double weight_of(const struct probe_load *load)
{
	return (double)load->cost_ns *
	       (load->rank ? 1 : MIN(load->depth ?: G_MAXUINT, MAX_DEPTH_WEIGHT));
}

static int compare_for_giving_up(const void *a, const void *b)
{
	return COMPARE(weight_of(b), weight_of(a));
}

static void remember(GArray *list, const struct probe_load *load, const struct account *account)
{
	g_array_append_vals(list, &(struct given_up){ *load, load->cost_ns / account->useful }, 1);
}

static void list_loads(GArray *given_up, GArray *loads)
{
	ARRAY_FOREACH (const struct given_up, item, given_up)
		g_array_append_val(loads, item->load);
}

static bool has_group(GArray *loads, const void *group)
{
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (group && load->group == group)
			return true;
	}
	return false;
}

static void mute(struct governor *governor, const struct probe_load *load,
		 const struct account *account, struct verdict *verdict)
{
	g_array_append_vals(verdict->muted, load, 1);
	if (governor->muting == MUTING_ANYWHERE && !load->is_spare)
		remember(governor->muted, load, account);
}

static bool windows_are_below(const struct governor *governor, enum probe_rank rank)
{
	return governor->windowed->len &&
	       g_array_index(governor->windowed, struct given_up, 0).load.rank < rank;
}

static void mute_windowed(struct governor *governor, struct verdict *verdict)
{
	GArray *windowed = governor->windowed;

	list_loads(windowed, verdict->muted);
	g_array_append_vals(governor->muted, windowed->data, windowed->len);
	g_array_set_size(windowed, 0);
	g_array_set_size(verdict->windowed, 0);
	governor->window_is_open = false;
}

/* The windows go to the highest rank that needs any, and lower ones are muted. */
static void put_in_windows(struct governor *governor, const struct probe_load *load,
			   const struct account *account, struct verdict *verdict)
{
	if (!load->group ||
	    (governor->windowed->len && !windows_are_below(governor, load->rank + 1)))
		return mute(governor, load, account, verdict);
	remember(governor->windowed, load, account);
	g_array_append_vals(verdict->windowed, load, 1);
}

/* Gives up the loads of one rank, in order, until they cost no more than `allowed`. */
static void cut_rank(struct governor *governor, GArray *loads, enum probe_rank rank, double allowed,
		     struct account *account, struct verdict *verdict)
{
	/* Without the traps the target runs faster, and hits the probes that stay more often. */
	double speed = MAX(1 - account->steady / account->available, MIN_USEFUL_SHARE);
	uint64_t costliest_ns = 0;

	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->rank == rank && may_give_up(governor, load))
			costliest_ns = MAX(costliest_ns, load->cost_ns);
	}
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		bool is_peer = load->cost_ns >= costliest_ns / PEER_RATIO;

		if (load->rank != rank || !may_give_up(governor, load) ||
		    (account->by_rank[rank] <= (is_peer ? allowed * speed : allowed) &&
		     !has_group(verdict->windowed, load->group)))
			continue;
		account->by_rank[rank] -= load->cost_ns;
		(rank ? put_in_windows : mute)(governor, load, account, verdict);
	}
}

/* A period may have begun before its load did, so the time since the last decision counts too. */
static double named_share(const struct governor *governor, const struct account *account)
{
	double named = account->by_rank[RANK_NAMED] + account->by_rank[RANK_TRIGGER];
	double others = account->steady - named;

	return MAX(named / MAX(account->available - others, named + 1),
		   (named - governor->before.named_ns) /
			   MAX(account->available - governor->before.available_ns, 1));
}

static void give_up(struct governor *governor, struct period period, GArray *loads,
		    struct account account, struct verdict *verdict)
{
	double *costs = account.by_rank, named = costs[RANK_NAMED] + costs[RANK_TRIGGER];
	double fixed = account.steady - costs[RANK_CHILD] - named;
	double budget = budget_of(governor, &account) - fixed;
	double target =
		MAX(budget * TARGET_SHARE / BUDGET_SHARE, MIN_CHILDREN_PART * account.limit);

	verdict->named_share = named_share(governor, &account);
	g_array_sort(loads, compare_for_giving_up);
	cut_rank(governor, loads, RANK_CHILD, MAX(target - named, MIN_CHILDREN_PART * target),
		 &account, verdict);
	budget -= costs[RANK_CHILD];
	if (named > budget)
		cut_rank(governor, loads, RANK_NAMED,
			 MAX(MIN(target, budget - costs[RANK_TRIGGER]) / 2,
			     MIN_CHILDREN_PART * target),
			 &account, verdict);
	/* What is left for triggers, with and without the least that windows need. */
	double most = whole_budget_of(&account) - fixed - costs[RANK_CHILD];
	double beside_windows = most - costs[RANK_NAMED] - MIN_WINDOWS_SHARE * account.limit;

	if (costs[RANK_TRIGGER] > MAX(beside_windows, 0) &&
	    windows_are_below(governor, RANK_TRIGGER))
		mute_windowed(governor, verdict);
	if (costs[RANK_TRIGGER] > (governor->windowed->len ? beside_windows : most))
		cut_rank(governor, loads, RANK_TRIGGER, target / 2, &account, verdict);
	if (governor->restored_at && period.end - governor->restored_at < MAX_CALM_NS)
		governor->calm_ns = MIN(2 * governor->calm_ns, MAX_CALM_NS);
	governor->restored_at = governor->calm_periods = 0;
	governor->calm_since = period.end;
	governor->peak_activity = 0;
	governor->growth_rest_ns =
		period.end < governor->growth_rests_until + MAX_CALM_NS
			? MIN(governor->growth_rest_ns *
				      (period.end < governor->growth_rests_until ? 1 : 4),
			      MAX_CALM_NS)
			: GROWTH_REST_NS;
	governor->growth_rests_until = period.end + governor->growth_rest_ns;
}

/* The shortest call that fires a trigger in windows, or UINT64_MAX. */
static uint64_t shortest_trigger_ns(const struct governor *governor)
{
	uint64_t shortest_ns = UINT64_MAX;

	ARRAY_FOREACH (const struct given_up, item, governor->windowed) {
		if (item->load.trigger_ns >= MIN_WINDOWED_TRIGGER_NS)
			shortest_ns = MIN(shortest_ns, item->load.trigger_ns);
	}
	return shortest_ns;
}

/* A window that closed late leaves a debt. A trigger cannot wait for all of that to be paid. */
static bool is_window_overdue(const struct governor *governor, uint64_t now)
{
	return now - governor->window_changed_at >=
		       MAX_GAP_OF_TRIGGER * shortest_trigger_ns(governor) &&
	       -governor->window_credit_ns < governor->max_share * MAX_DEBT_NS;
}

/*
 * A window stays open until its hits have spent the credit that the gap before it earned. So it
 * stays open while the load is low, and through a slow call, which makes no hits.
 */
static void run_windows(struct governor *governor, struct period period,
			const struct account *account, struct verdict *verdict)
{
	double share =
		MAX(WINDOWS_SHARE * governor->max_share - account->steady / account->available,
		    MIN_WINDOWS_SHARE * governor->max_share);
	double full_credit_ns =
		share * MIN(GAP_NS, shortest_trigger_ns(governor) / GAPS_PER_TRIGGER);
	bool was_open = governor->window_is_open;
	double earning_ns = account->available - governor->before.available_ns;

	/* A target that is busy only at times would spend then what its idle time has earned. */
	if (!was_open && windows_are_below(governor, RANK_TRIGGER))
		earning_ns *= MAX(account->useful / account->available, MIN_USEFUL_SHARE);
	double gain_ns = share * earning_ns - (account->windowed - governor->before.windowed_ns);

	governor->window_credit_ns = MIN(governor->window_credit_ns + gain_ns, 2 * full_credit_ns);
	if (verdict->windowed->len) {
		governor->window_credit_ns = 0;
		governor->window_is_open = false;
	} else if (was_open) {
		governor->window_is_open = governor->window_credit_ns > 0 || gain_ns >= 0;
	} else {
		governor->window_is_open = governor->window_credit_ns > full_credit_ns ||
					   is_window_overdue(governor, period.end);
	}
	if (governor->window_is_open != was_open || verdict->windowed->len)
		governor->window_changed_at = period.end;
	if (governor->window_is_open != was_open) {
		list_loads(governor->windowed, was_open ? verdict->paused : verdict->resumed);
	} else if (was_open && period.end - governor->window_changed_at >= 2 * governor->calm_ns) {
		list_loads(governor->windowed, verdict->restored);
		g_array_set_size(governor->windowed, 0);
		governor->window_is_open = false;
		governor->restored_at = period.end;
	}
}

static int compare_for_restoring(const void *left, const void *right)
{
	const struct given_up *a = left, *b = right;

	return COMPARE(b->load.rank, a->load.rank) ?: COMPARE(a->density, b->density);
}

/* A muted probe has no hits to judge by, so its cost is taken to follow the targets' activity. */
static void take_back(struct governor *governor, struct period period,
		      const struct account *account, struct verdict *verdict)
{
	governor->peak_activity =
		MAX(governor->peak_activity, account->useful / account->available);
	if (period.end - governor->calm_since < governor->calm_ns)
		return;
	bool is_trial = ++governor->calm_periods >= CALM_PERIODS_PER_TRIAL;
	double room = is_trial ? MAX_TRIAL_SHARE
			       : TARGET_SHARE * governor->max_share -
					 account->steady / account->available;
	unsigned count = 0;

	/* Growth may have added a probe late in the period that its cost was taken from. */
	if (!is_trial && governor->peak_activity > BUSY_ACTIVITY)
		room = 0;
	g_array_sort(governor->muted, compare_for_restoring);
	ARRAY_FOREACH (const struct given_up, item, governor->muted) {
		room -= item->density * governor->peak_activity;
		if (room < 0 && (count || !is_trial))
			break;
		g_array_append_val(verdict->restored, item->load);
		count++;
	}
	g_array_remove_range(governor->muted, 0, count);
	if (count)
		governor->restored_at = period.end;
	else if (!governor->muted->len && period.end - governor->restored_at >= MAX_CALM_NS)
		governor->calm_ns = MIN_CALM_NS;
	governor->calm_periods = is_trial && !governor->muted->len ? 0 : governor->calm_periods;
	governor->calm_since = period.end;
	governor->peak_activity = 0;
}

static void carry_over(struct governor *governor, struct period period,
		       const struct account *account, bool ends_period)
{
	double excess_ns = MAX(excess_of(governor, period, account), 0);

	governor->before = (struct period_so_far){ account->available, account->windowed,
						   account->by_rank[RANK_NAMED] +
							   account->by_rank[RANK_TRIGGER] };
	if (!ends_period)
		return;
	governor->before = (struct period_so_far){ 0 };
	governor->burst_spent_ns =
		CLAMP(governor->burst_spent_ns + excess_ns - BURST_SHARE * account->limit, 0,
		      burst_of(period, account));
	if (period.cpu_ns > BUSY_ACTIVITY * period.elapsed_ns)
		governor->busy_until = period.end + BUSY_FOR_NS;
}

struct verdict governor_decide(struct governor *governor, struct period period, GArray *loads)
{
	struct verdict verdict = { .muted = ARRAY_NEW(struct probe_load),
				   .windowed = ARRAY_NEW(struct probe_load),
				   .restored = ARRAY_NEW(struct probe_load),
				   .paused = ARRAY_NEW(struct probe_load),
				   .resumed = ARRAY_NEW(struct probe_load) };
	struct account account = add_up(governor, period, loads);
	bool is_over_budget = is_over(governor, period, &account);

	verdict.ends_period = is_over_budget || period.elapsed_ns >= PERIOD_NS;
	if (is_over_budget)
		give_up(governor, period, loads, account, &verdict);
	if (governor->windowed->len)
		run_windows(governor, period, &account, &verdict);
	else if (verdict.ends_period && !is_over_budget)
		take_back(governor, period, &account, &verdict);
	carry_over(governor, period, &account, verdict.ends_period);
	return verdict;
}

void governor_charge_growth(struct governor *governor, uint64_t now, uint64_t ns)
{
	if (governor->muting == MUTING_ANYWHERE)
		governor->growth_paid_until = MAX(governor->growth_paid_until, now) +
					      ns / (GROWTH_SHARE * governor->max_share);
}

enum growth_pause governor_growth(const struct governor *governor, uint64_t now)
{
	if (governor->muting != MUTING_ANYWHERE)
		return GROWTH_ALLOWED;
	if (governor->growth_paid_until > now + GROWTH_SAVING_NS)
		return GROWTH_PAUSED;
	if (governor->growth_paid_until > now + GROWTH_SAVING_NS / 4 * 3 ||
	    now < governor->growth_rests_until)
		return GROWTH_FOR_ROOTS;
	return now < governor->busy_until ? GROWTH_WITHOUT_WAITS : GROWTH_ALLOWED;
}
