#include "user/record/uprobe/uprobe.h"

#include "user/record/kernel/closer.h"
#include "user/record/uprobe/growth.h"
#include "user/record/uprobe/loads.h"
#include "user/record/uprobe/muted_probes.h"
#include "user/record/uprobe/placement.h"
#include "user/record/uprobe/probe_rows.h"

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
	uprobes->counts = ARRAY_NEW(struct probe_count);
	uprobes->muted = table_new(NULL);
	uprobes->returning = g_ptr_array_new();
	uprobes->hooks = g_ptr_array_new();
	uprobes->lingering = table_new(NULL);
	return fit_plan(source->tracer, source->plan);
}

static void close_source(struct source *source)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;

	leftovers_close(&uprobes->leftovers);
	g_array_unref(uprobes->leftovers.links);
	g_array_unref(uprobes->past_waits);
	g_array_unref(uprobes->counts);
	g_hash_table_unref(uprobes->muted);
	g_ptr_array_unref(uprobes->returning);
	g_ptr_array_unref(uprobes->hooks);
	g_hash_table_unref(uprobes->lingering);
}

static void begin_process(struct source *source, struct process *process, bool is_new)
{
	/* An exec looks like the command's end, but links that lingered then could fire again. */
	close_postponed();
	growth_begin_process(source, process, is_new);
}

static bool drain(struct source *source, record_handler *handle, void *context)
{
	return tracer_drain(source->tracer, handle, context);
}

const struct source_ops uprobe_source_ops = {
	.size = sizeof(struct uprobe_source),
	.open = open_source,
	.close = close_source,
	.begin_process = begin_process,
	.plan_ahead = growth_plan_ahead,
	.prepare = probe_rows_add_new,
	.place = placement_place,
	.publish = probe_rows_update_changed,
	.remap = placement_remap,
	.lose_thread = placement_lose_thread,
	.exec = placement_exec,
	.remove = placement_remove,
	.drain = drain,
	.handle = growth_handle,
	.count_hits = loads_count,
	.economise = loads_economise,
	.mute = muted_probes_add,
	.restore = muted_probes_restore,
	.settle = muted_probes_settle,
	.list_unwatched = muted_probes_list_unwatched,
	.remove_muted = muted_probes_remove,
};
