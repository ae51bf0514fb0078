#include "user/record/uprobe/uprobe.h"

#include "user/record/uprobe/growth.h"
#include "user/record/uprobe/muting.h"
#include "user/record/uprobe/placement.h"
#include "user/record/uprobe/planned_addresses.h"

static struct error *open_source(const struct source_setup *setup, struct source **out)
{
	TRY(links_fit_plan(setup->tracer, setup->plan));
	struct uprobe_source *uprobes = g_new(struct uprobe_source, 1);

	*uprobes = (struct uprobe_source){
		.source = { &uprobe_source_ops },
		.setup = *setup,
		.processes = table_new(g_free),
		.leftovers = setup->is_launched ? leftovers_new() : NULL,
		.past_waits = past_waits_new(),
		.counted_hits = ARRAY_NEW(uint32_t),
		.lingering = table_new(NULL),
	};
	*out = &uprobes->source;
	return NULL;
}

static void close_source(struct source *source, bool targets_ended)
{
	g_autofree struct uprobe_source *uprobes = (struct uprobe_source *)source;

	leftovers_free(uprobes->leftovers, targets_ended);
	g_hash_table_unref(uprobes->processes);
	g_array_unref(uprobes->past_waits);
	g_array_unref(uprobes->counted_hits);
	g_hash_table_unref(uprobes->lingering);
}

static bool drain(struct source *source, void (*handle)(void *, const struct ring_head *),
		  void *context)
{
	return tracer_drain(((struct uprobe_source *)source)->setup.tracer, handle, context);
}

const struct source_ops uprobe_source_ops = {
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
	.count_hits = muting_count_hits,
	.mute = muting_mute,
	.remove_muted = muting_remove_muted,
};
