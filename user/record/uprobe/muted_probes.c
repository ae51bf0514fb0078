#include "user/record/uprobe/muted_probes.h"

#include "user/record/uprobe/loads.h"

/* Replacing a long link in each process costs as much as tens of thousands of hits. */
#define MAX_LINGERING_HITS 50000
#define MODULE_POLL_NS (250 * NS_PER_MS)

/* The probes in a scheduler are of use only all together. */
static void add_scheduler(GHashTable *costs, const struct plan *plan, const struct probe *chosen)
{
	if (!g_ptr_array_find(plan->scheduler_probes, chosen, NULL))
		return;
	POINTERS_FOREACH (struct probe, probe, plan->scheduler_probes) {
		if (!g_hash_table_contains(costs, probe))
			g_hash_table_insert(costs, probe, KEY(1));
	}
}

/* The set of the loads' probes and of all others that their named functions need. */
static GHashTable *probes_of(struct source *source, GArray *loads)
{
	GHashTable *costs = table_new(NULL);
	g_autoptr(GHashTable) groups = table_new(NULL);

	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source)
			continue;
		g_hash_table_insert(costs, source->plan->probes->pdata[load->id],
				    KEY(MAX(load->cost_ns, 1)));
		add_scheduler(costs, source->plan, source->plan->probes->pdata[load->id]);
		if (!load->rank || !load->function ||
		    !g_hash_table_add(groups, (void *)load->function))
			continue;
		POINTERS_FOREACH (struct probe, probe, load->function->muting->boundaries) {
			if (probe_is_needed_by(probe, load->function) &&
			    !(probe->roles & VITAL_ROLES) && !g_hash_table_contains(costs, probe))
				g_hash_table_insert(costs, probe, KEY(1));
		}
	}
	return costs;
}

static void set_windowed(struct uprobe_source *uprobes, const struct probe *probe, bool is_windowed)
{
	ARRAY_SLOT(struct probe_count, uprobes->counts, probe->id)->is_windowed = is_windowed;
}

static void mute(struct uprobe_source *uprobes, struct probe *probe)
{
	plan_mute(probe);
	g_hash_table_add(uprobes->muted, probe);
	if (probe->roles & ROLE_LOADER)
		uprobes->modules_polled_at = now_ns();
}

/*
 * A function that has lost a probe could only give calls with guessed ends, so its other probes go
 * too. Its entry probe lingers: it stays in place, and marks the function's callers.
 */
static void mute_rest_of_functions(struct uprobe_source *uprobes, GHashTable *functions,
				   GHashTable *costs)
{
	POINTERS_FOREACH (struct probe, probe, uprobes->source.plan->probes) {
		/* A resume site may also end the calls of other functions. */
		if (!g_hash_table_contains(functions, probe->owner) ||
		    probe->roles == ROLE_RESUME || (probe->roles & VITAL_ROLES))
			continue;
		plan_give_up_function(probe->owner);
		mute(uprobes, probe);
		if ((probe->roles & ROLE_ENTRY) && !probe->stepped) {
			g_hash_table_remove(costs, probe);
			g_hash_table_add(uprobes->lingering, probe);
		} else if (!g_hash_table_contains(costs, probe)) {
			g_hash_table_insert(costs, probe, KEY(1));
		}
	}
}

static void end_busy_lingering(struct uprobe_source *uprobes, GHashTable *costs)
{
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, uprobes->lingering);
	for (struct probe *entry; (entry = values_next(&iter));) {
		uint32_t hits = tracer_hit_count(uprobes->source.tracer, entry->id);

		if (hits <= MAX_LINGERING_HITS)
			continue;
		g_hash_table_insert(costs, entry, KEY(hits));
		g_hash_table_iter_remove(&iter);
	}
}

/* A library that was seen before has kept its probes. */
static void poll_modules(struct uprobe_source *uprobes)
{
	uprobes->modules_polled_at = now_ns();
	VALUES_FOREACH (struct probed_process, probed, uprobes->source.processes) {
		unsigned known = uprobes->source.plan->modules->len;

		process_reload_modules(probed->process);
		if (process_place(probed->process, G_MAXUINT) &&
		    uprobes->source.plan->modules->len > known)
			outcome_note(
				uprobes->source.outcome,
				"a library was in use before its probes were in place, so its first calls may be missing");
	}
}

void muted_probes_add(struct source *source, GArray *loads, bool in_windows)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GHashTable) costs = probes_of(source, loads); /* of the probes to remove */
	g_autoptr(GHashTable) functions = table_new(NULL);
	GHashTableIter iter;
	void *probe;

	for (g_hash_table_iter_init(&iter, costs); g_hash_table_iter_next(&iter, &probe, NULL);) {
		mute(uprobes, probe);
		set_windowed(uprobes, probe, in_windows);
	}
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source || load->rank || load->is_spare || !load->function)
			continue;
		struct function *owner =
			((struct probe *)source->plan->probes->pdata[load->id])->owner;

		outcome_count_muted(source->outcome, owner, load->cost_ns);
		g_hash_table_add(functions, owner);
	}
	if (!in_windows)
		end_busy_lingering(uprobes, costs);
	if (g_hash_table_size(functions) && source->governor->muting == MUTING_IN_LARGE_PROGRAMS)
		mute_rest_of_functions(uprobes, functions, costs);
	if (uprobes->modules_polled_at && now_ns() - uprobes->modules_polled_at >= MODULE_POLL_NS)
		poll_modules(uprobes);
	if (!g_hash_table_size(costs))
		return;
	VALUES_FOREACH (struct probed_process, probed, source->processes)
		links_find_stale(probed->links, costs);
}

bool muted_probes_remove(struct source *source)
{
	bool replaced = false;

	VALUES_FOREACH (struct probed_process, probed, source->processes)
		replaced |= links_replace_stale(probed->links);
	return replaced;
}

static void place_returning(struct uprobe_source *uprobes)
{
	VALUES_FOREACH (struct probed_process, probed, uprobes->source.processes)
		outcome_fail(uprobes->source.outcome,
			     links_restore(probed->links, uprobes->returning));
}

void muted_probes_restore(struct source *source, GArray *loads, bool in_windows)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GHashTable) probes = probes_of(source, loads);
	GHashTableIter iter;
	void *probe;

	for (g_hash_table_iter_init(&iter, probes); g_hash_table_iter_next(&iter, &probe, NULL);) {
		set_windowed(uprobes, probe, in_windows);
		if (g_hash_table_contains(uprobes->muted, probe))
			g_ptr_array_add(uprobes->returning, probe);
	}
	if (g_hash_table_size(probes))
		place_returning(uprobes);
}

void muted_probes_settle(struct source *source)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;

	/* A process may have begun meanwhile. */
	place_returning(uprobes);
	POINTERS_FOREACH (struct probe, probe, uprobes->returning) {
		plan_unmute(probe);
		g_hash_table_remove(uprobes->muted, probe);
		if (probe->roles & ROLE_LOADER) {
			poll_modules(uprobes);
			uprobes->modules_polled_at = 0;
		}
	}
	g_ptr_array_set_size(uprobes->returning, 0);
}

void muted_probes_list_unwatched(struct source *source, GHashTable *functions, GHashTable *events)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GPtrArray) dependants = g_ptr_array_new();

	VALUES_FOREACH (const struct probe, probe, uprobes->muted) {
		const char *event = loads_event_of(uprobes, probe);

		probe_list_dependants(probe, dependants);
		if (event)
			g_hash_table_add(events, (void *)event);
	}
	POINTERS_FOREACH (struct function, function, dependants)
		g_hash_table_add(functions, function);
	muting_add_descendants(functions);
}
