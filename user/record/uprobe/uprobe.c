#include "user/record/uprobe/uprobe.h"

#include "user/record/uprobe/growth.h"
#include "user/record/uprobe/placement.h"

/* Replacing a long link in each process costs as much as tens of thousands of hits. */
#define MAX_LINGERING_HITS 50000

/* BPF does the counting, so the hits that the ring lost are included. */
static void count_hits(struct source *source, GArray *loads, bool restarts)
{
	const struct uprobe_source *uprobes = (struct uprobe_source *)source;

	g_array_set_size(uprobes->counted_hits, uprobes->published);
	for (unsigned id = uprobes->published; id-- > 0;) {
		uint32_t *counted = &g_array_index(uprobes->counted_hits, uint32_t, id);
		uint32_t hits = tracer_hit_count(source->tracer, id) - *counted;

		if (!hits)
			continue;
		const struct probe *probe = source->plan->probes->pdata[id];
		const struct module *module = probe->owner->module;
		const struct arch_ops *arch = module->binary->arch;
		uint64_t hit_ns = probe->stepped ? arch->stepped_hit_ns : arch->emulated_hit_ns;
		struct probe_load load = {
			.source = source,
			.id = id,
			.hits = hits,
			.cost_ns = hits * hit_ns,
			.is_stepped = probe->stepped,
			.is_muted = probe->muted,
			.is_vital = probe->roles & VITAL_ROLES,
			.is_incidental = module->plan->has_all_entries && !actions_of(probe->owner),
		};

		g_array_append_val(loads, load);
		*counted += restarts ? hits : 0;
	}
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
		uint32_t hits = tracer_hit_count(uprobes->source.tracer, entry->id);

		if (hits <= MAX_LINGERING_HITS)
			continue;
		g_hash_table_insert(costs, entry, KEY(hits));
		g_hash_table_iter_remove(&iter);
	}
}

static void mute(struct source *source, GArray *loads)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GHashTable) costs = table_new(NULL); /* of the probes to remove */
	g_autoptr(GHashTable) functions = table_new(NULL);

	end_busy_lingering(uprobes, costs);
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source)
			continue;
		struct probe *probe = source->plan->probes->pdata[load->id];

		plan_mute(probe);
		outcome_count_muted(source->outcome, probe->owner, load->cost_ns);
		g_hash_table_insert(costs, probe, KEY(load->cost_ns));
		g_hash_table_add(functions, probe->owner);
	}
	if (g_hash_table_size(functions) && source->governor->muting == MUTING_IN_LARGE_PROGRAMS)
		mute_rest_of_functions(uprobes, functions, costs);
	if (!g_hash_table_size(costs))
		return;
	VALUES_FOREACH (struct probed_process, probed, source->processes)
		links_find_stale(probed->links, costs);
}

static bool remove_muted(struct source *source)
{
	bool replaced = false;

	VALUES_FOREACH (struct probed_process, probed, source->processes)
		replaced |= links_replace_stale(probed->links);
	return replaced;
}

/* Refuses a plan that is too large for this kernel, and keeps it from growing to that. */
static struct error *fit_plan(struct tracer *tracer, struct plan *plan)
{
	const struct single_probes *singles = tracer_single_probes(tracer);

	if (!singles)
		return NULL;
	if (plan->probes->len > singles->limit)
		return error_hint(
			error_new(
				"the plan needs %u probes, and without uprobe_multi the limit is %u, since the kernel removes them one by one",
				plan->probes->len, singles->limit),
			"%schoose less with -F and -D (bputrace plan shows the probes), or use Linux 6.10 or later",
			singles->limit < MAX_SINGLE_PROBES ? "raise the limit on open files, "
							   : "");
	plan_limit_capacity(plan, singles->limit);
	return plan->is_empty ? NULL : uprobes_check_one();
}

static struct error *open_source(struct source *source)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;

	uprobes->leftovers.links = ARRAY_NEW(int);
	uprobes->past_waits = ARRAY_NEW(struct past_wait);
	uprobes->counted_hits = ARRAY_NEW(uint32_t);
	uprobes->lingering = table_new(NULL);
	return fit_plan(source->tracer, source->plan);
}

static void close_source(struct source *source, bool targets_ended)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;

	leftovers_close(&uprobes->leftovers, targets_ended);
	g_array_unref(uprobes->leftovers.links);
	g_array_unref(uprobes->past_waits);
	g_array_unref(uprobes->counted_hits);
	g_hash_table_unref(uprobes->lingering);
}

static bool drain(struct source *source, record_handler *handle, void *context)
{
	return tracer_drain(source->tracer, handle, context);
}

const struct source_ops uprobe_source_ops = {
	.size = sizeof(struct uprobe_source),
	.open = open_source,
	.close = close_source,
	.begin_process = growth_begin_process,
	.plan_ahead = growth_plan_ahead,
	.place = placement_place,
	.remap = placement_remap,
	.lose_thread = placement_lose_thread,
	.exec = placement_exec,
	.remove = placement_remove,
	.drain = drain,
	.handle = growth_handle,
	.count_hits = count_hits,
	.mute = mute,
	.remove_muted = remove_muted,
};
