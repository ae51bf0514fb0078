#include "user/record/overhead/governor.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/record/collect/dispatch.h"
#include "user/record/uprobe/links.h"
#include "user/record/uprobe/usdt.h"

#define LARGE_PROGRAM_PERCENT 10
#define MAX_MUTED_ENTRY_HITS 50000
#define MIN_SLOW_CALL_NS NS_PER_MS
#define WINDOW_NS (100 * NS_PER_MS)
#define MIN_SAMPLE_NS (10 * NS_PER_MS)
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

struct cost {
	uint64_t ns;
	struct probe *probe;
	const struct usdt_event *event; /* in its place */
};

struct governor {
	enum muting muting;
	double max_share;
	uint64_t window_start;
	uint64_t cpu_at_start;
	uint64_t growth_paid_until; /* when the time spent on growth will have been earned */
	GArray *hits_at_start;	    /* uint32_t, by probe */
	GPtrArray *muted_entries;   /* that are still in place */
};

/*
 * Under -t, the calls that a large program makes all the time are too short to be shown, yet their
 * traps would be most of each duration that is.
 */
static bool asks_only_for_slow_calls(const struct recording *recording)
{
	return recording->options->max_overhead_percent == OVERHEAD_DEFAULT &&
	       recording->filter->min_time_ns >= MIN_SLOW_CALL_NS &&
	       !(selector_actions(recording->plan->selector) & (ACTION_FILTER | ACTION_PATCH));
}

struct governor *governor_new(const struct recording *recording)
{
	double percent = overhead_limit(recording->options);

	if (percent <= 0 && !asks_only_for_slow_calls(recording))
		return NULL;
	struct governor *governor = g_new(struct governor, 1);

	*governor = (struct governor){
		.muting = percent > 0 ? MUTING_ANYWHERE : MUTING_IN_LARGE_PROGRAMS,
		.max_share = (percent > 0 ? percent : LARGE_PROGRAM_PERCENT) / 100,
		.window_start = now_ns(),
		.hits_at_start = ARRAY_NEW(uint32_t),
		.muted_entries = g_ptr_array_new(),
	};
	return governor;
}

enum muting governor_muting(const struct governor *governor)
{
	return governor ? governor->muting : NO_MUTING;
}

static bool may_mute(const struct governor *governor, const struct probe *probe)
{
	if (probe->muted || (probe->roles & VITAL_ROLES))
		return false;
	return governor->muting == MUTING_ANYWHERE ||
	       (probe->owner->module->has_all_entries && !probe->owner->rule.actions);
}

void governor_free(struct governor *governor)
{
	if (!governor)
		return;
	g_array_unref(governor->hits_at_start);
	g_ptr_array_unref(governor->muted_entries);
	g_free(governor);
}

static uint64_t targets_cpu_ns(const struct recording *recording)
{
	uint64_t total = 0;

	VALUES_FOREACH (const struct process, process, recording->processes) {
		clockid_t clock;

		if (clock_getcpuclockid(process->pid, &clock) == 0)
			total += clock_ns(clock);
	}
	return total;
}

static void start_window(struct recording *recording)
{
	struct governor *governor = recording->governor;

	for (unsigned id = 0; id < governor->hits_at_start->len; id++)
		g_array_index(governor->hits_at_start, uint32_t, id) =
			tracer_hit_count(recording->tracer, id);
	for (unsigned id = 0; recording->usdt_counts && id < recording->usdt_counts->len; id++)
		g_array_index(recording->usdt_counts, struct usdt_count, id).recent_hits = 0;
	governor->window_start = now_ns();
	governor->cpu_at_start = targets_cpu_ns(recording);
}

static void add_usdt_costs(const struct recording *recording, GArray *costs)
{
	for (unsigned id = 0; recording->usdt_counts && id < recording->usdt_counts->len; id++) {
		const struct usdt_count *count =
			&g_array_index(recording->usdt_counts, struct usdt_count, id);
		struct cost cost = { count->recent_hits * arch_of_this_program()->emulated_hit_ns,
				     .event = events_usdt(recording->plan->events, id) };

		if (cost.ns && !count->muted)
			g_array_append_val(costs, cost);
	}
}

/* The probes hit in this window, cheapest first. BPF counts them, so lost hits are included. */
static GArray *measure(struct recording *recording, uint64_t *total_ns)
{
	GArray *before = g_array_set_size(recording->governor->hits_at_start, recording->published);
	GArray *costs = ARRAY_NEW(struct cost);

	for (unsigned id = 0; id < before->len; id++) {
		uint32_t hits = tracer_hit_count(recording->tracer, id) -
				g_array_index(before, uint32_t, id);
		struct probe *probe = hits ? recording->plan->probes->pdata[id] : NULL;

		if (!probe || !may_mute(recording->governor, probe))
			continue;
		const struct arch_ops *arch = probe->owner->module->binary->arch;
		struct cost cost = { (uint64_t)hits * (probe->stepped ? arch->stepped_hit_ns
								      : arch->emulated_hit_ns),
				     .probe = probe };

		g_array_append_val(costs, cost);
	}
	if (recording->governor->muting == MUTING_ANYWHERE)
		add_usdt_costs(recording, costs);
	ARRAY_FOREACH (const struct cost, cost, costs)
		*total_ns += cost->ns;
	g_array_sort(costs, compare_leading_key);
	return costs;
}

/*
 * What is left of such a function could only make up calls of it with guessed ends. Its entry stays
 * in place for now, and marks its callers.
 */
static void mute_rest_of_functions(struct recording *recording, GHashTable *muted_costs)
{
	g_autoptr(GHashTable) functions = table_new(NULL);
	g_autoptr(GList) muted = g_hash_table_get_keys(muted_costs);

	for (GList *item = muted; item; item = item->next)
		g_hash_table_add(functions, ((struct probe *)item->data)->owner);
	POINTERS_FOREACH (struct probe, probe, recording->plan->probes) {
		/* A resume site may also end the calls of others. */
		if (!g_hash_table_contains(functions, probe->owner) ||
		    probe->roles == ROLE_RESUME || (probe->roles & VITAL_ROLES))
			continue;
		probe->owner->traced = false;
		plan_mute(probe);
		if ((probe->roles & ROLE_ENTRY) && !probe->stepped) {
			probe->lingers = true;
			g_hash_table_remove(muted_costs, probe);
			g_ptr_array_add(recording->governor->muted_entries, probe);
		} else if (!g_hash_table_contains(muted_costs, probe)) {
			g_hash_table_insert(muted_costs, probe, KEY(1));
		}
	}
}

static void remove_muted(struct recording *recording, GHashTable *muted_costs)
{
	VALUES_FOREACH (struct process, process, recording->processes)
		links_find_stale(process->links, muted_costs);
	/* There may be hundreds, and the ring fills meanwhile. */
	for (bool replaced = true; replaced; dispatch_drain(recording)) {
		replaced = false;
		VALUES_FOREACH (struct process, process, recording->processes) {
			replaced |= links_have_stale(process->links);
			recording_fail(recording, links_replace_stale(process->links));
		}
	}
}

/* Replacing a long link in each process costs as much as tens of thousands of these hits. */
static void remove_busy_entries(struct recording *recording)
{
	GPtrArray *entries = recording->governor->muted_entries;
	g_autoptr(GHashTable) busy = table_new(NULL);

	for (unsigned i = entries->len; i-- > 0;) {
		struct probe *entry = entries->pdata[i];
		uint32_t hits = tracer_hit_count(recording->tracer, entry->id);

		if (hits <= MAX_MUTED_ENTRY_HITS)
			continue;
		entry->lingers = false;
		g_hash_table_insert(busy, g_ptr_array_steal_index_fast(entries, i), KEY(hits));
	}
	if (g_hash_table_size(busy))
		remove_muted(recording, busy);
}

static void mute_costliest(struct recording *recording, GArray *costs, uint64_t total_ns,
			   uint64_t available_ns)
{
	uint64_t allowed_ns = TARGET_SHARE * recording->governor->max_share * available_ns;
	/* Without the traps the target runs faster, and hits the probes that stay more often. */
	uint64_t allowed_at_full_speed =
		allowed_ns * MAX(1 - (double)total_ns / available_ns, MIN_USEFUL_SHARE);
	uint64_t peer_ns = ARRAY_LAST(struct cost, costs)->ns / PEER_RATIO;
	g_autoptr(GHashTable) muted_costs = table_new(NULL);

	recording->governor->growth_paid_until = now_ns() + GROWTH_SAVING_NS + GROWTH_REST_NS;
	governor_charge_growth(recording, 0);

	for (unsigned kept = costs->len; kept > 0; kept--) {
		const struct cost *cost = &g_array_index(costs, struct cost, kept - 1);

		if (total_ns <= (cost->ns >= peer_ns ? allowed_at_full_speed : allowed_ns))
			break;
		total_ns -= cost->ns;
		if (cost->event) {
			usdt_mute(recording, cost->event);
			continue;
		}
		plan_mute(cost->probe);
		outcome_count_muted(recording->outcome, cost->probe->owner, cost->ns);
		g_hash_table_insert(muted_costs, cost->probe, KEY(cost->ns));
	}
	if (recording->governor->muting == MUTING_IN_LARGE_PROGRAMS)
		mute_rest_of_functions(recording, muted_costs);
	remove_muted(recording, muted_costs);
}

void governor_charge_growth(struct recording *recording, uint64_t ns)
{
	struct governor *governor = recording->governor;
	uint64_t now = now_ns();

	if (governor_muting(governor) != MUTING_ANYWHERE)
		return;
	governor->growth_paid_until =
		MAX(governor->growth_paid_until, now) + ns / (GROWTH_SHARE * governor->max_share);
	tracer_pause_growth(recording->tracer,
			    governor->growth_paid_until > now + GROWTH_SAVING_NS);
}

void governor_check(struct recording *recording)
{
	struct governor *governor = recording->governor;
	uint64_t elapsed = governor ? now_ns() - governor->window_start : 0, trap_ns = 0;

	if (elapsed < MIN_SAMPLE_NS)
		return;
	governor_charge_growth(recording, 0);
	remove_busy_entries(recording);
	g_autoptr(GArray) costs = measure(recording, &trap_ns);
	uint64_t cpu_ns = targets_cpu_ns(recording);
	/* The limit is a share of one CPU, or of as many as the targets keep busy. */
	uint64_t available = MAX(elapsed, governor->cpu_at_start && cpu_ns > governor->cpu_at_start
						  ? cpu_ns - governor->cpu_at_start
						  : 0);
	double window_budget = (1 - GROWTH_SHARE) * governor->max_share * available *
			       MAX(WINDOW_NS, elapsed) / elapsed;

	if (trap_ns > window_budget)
		mute_costliest(recording, costs, trap_ns, available);
	else if (elapsed < WINDOW_NS)
		return;
	start_window(recording);
}
