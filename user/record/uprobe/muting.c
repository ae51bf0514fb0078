#include "user/record/uprobe/muting.h"

/* Replacing a long link in each process costs as much as tens of thousands of hits. */
#define MAX_LINGERING_HITS 50000

/* BPF does the counting, so the hits that the ring lost are included. */
void muting_count_hits(struct source *source, GArray *loads, bool restarts)
{
	const struct uprobe_source *uprobes = (struct uprobe_source *)source;

	g_array_set_size(uprobes->counted_hits, uprobes->published);
	for (unsigned id = uprobes->published; id-- > 0;) {
		uint32_t *counted = &g_array_index(uprobes->counted_hits, uint32_t, id);
		uint32_t hits = tracer_hit_count(uprobes->setup.tracer, id) - *counted;

		if (!hits)
			continue;
		const struct probe *probe = uprobes->setup.plan->probes->pdata[id];
		const struct module *module = probe->owner->module;
		const struct arch_ops *arch = module->binary->arch;
		uint64_t hit_ns = probe->stepped ? arch->stepped_hit_ns : arch->emulated_hit_ns;
		struct probe_load load = {
			source,
			id,
			hits,
			.cost_ns = hits * hit_ns,
			.is_stepped = probe->stepped,
			.is_muted = probe->muted,
			.is_vital = probe->roles & VITAL_ROLES,
			.is_incidental = module->has_all_entries && !probe->owner->rule.actions,
		};

		g_array_append_val(loads, load);
		*counted += restarts ? hits : 0;
	}
}

static void stop_tracing(struct function *function)
{
	function->traced = false;
}

/*
 * A function that has lost a probe could only give calls with guessed ends, so its other probes go
 * too. Its entry probe lingers: it stays in place, and marks the function's callers.
 */
static void mute_rest_of_functions(struct uprobe_source *uprobes, GHashTable *functions,
				   GHashTable *costs)
{
	POINTERS_FOREACH (struct probe, probe, uprobes->setup.plan->probes) {
		/* A resume site may also end the calls of other functions. */
		if (!g_hash_table_contains(functions, probe->owner) ||
		    probe->roles == ROLE_RESUME || (probe->roles & VITAL_ROLES))
			continue;
		stop_tracing(probe->owner);
		plan_mute(probe);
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
		uint32_t hits = tracer_hit_count(uprobes->setup.tracer, entry->id);

		if (hits <= MAX_LINGERING_HITS)
			continue;
		g_hash_table_insert(costs, entry, KEY(hits));
		g_hash_table_iter_remove(&iter);
	}
}

void muting_mute(struct source *source, GArray *loads)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GHashTable) costs = table_new(NULL); /* of the probes to remove */
	g_autoptr(GHashTable) functions = table_new(NULL);

	end_busy_lingering(uprobes, costs);
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source)
			continue;
		struct probe *probe = uprobes->setup.plan->probes->pdata[load->id];

		plan_mute(probe);
		outcome_count_muted(uprobes->setup.outcome, probe->owner, load->cost_ns);
		g_hash_table_insert(costs, probe, KEY(load->cost_ns));
		g_hash_table_add(functions, probe->owner);
	}
	if (g_hash_table_size(functions) &&
	    uprobes->setup.governor->muting == MUTING_IN_LARGE_PROGRAMS)
		mute_rest_of_functions(uprobes, functions, costs);
	if (!g_hash_table_size(costs))
		return;
	VALUES_FOREACH (struct probed_process, probed, uprobes->processes)
		links_find_stale(probed->links, costs);
}

bool muting_remove_muted(struct source *source)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	bool replaced = false;

	VALUES_FOREACH (struct probed_process, probed, uprobes->processes)
		outcome_fail(uprobes->setup.outcome, links_replace_stale(probed->links, &replaced));
	return replaced;
}
