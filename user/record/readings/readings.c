#include "user/record/readings/readings.h"

#include <errno.h>
#include <tracer.skel.h>

#include "user/plan/model/watched.h"
#include "user/record/readings/pmu_events.h"
#include "user/record/task/process.h"

static unsigned kinds_of(const struct plan *plan)
{
	return actions_counter_kinds(selector_actions(plan->selector));
}

void readings_configure(const struct plan *plan, struct tracer_bpf *bpf)
{
	unsigned kinds = bpf->rodata->has_btf ? kinds_of(plan) : 0;
	bool reads_memory = kinds & 1 << COUNTERS_MEMORY, reads_pmu = kinds & PMU_KIND_BITS;

	bpf->rodata->counter_kinds = kinds;
	bpf->rodata->has_watch_points = watch_points_exist(&plan->options.watch);
	bpf->rodata->watched_variable_count = plan->options.watch.variable_count;
	bpf_program__set_autoload(bpf->progs.on_probe_with_readings,
				  (kinds || bpf->rodata->has_watch_points) &&
					  !bpf_program__autoload(bpf->progs.on_probe_with_stack));
	if (reads_pmu || (reads_memory && bpf->rodata->has_keeper)) {
		bpf_program__set_autoload(bpf->progs.on_switch, false);
		bpf_program__set_autoload(bpf->progs.on_switch_with_counters, true);
	}
	bpf_program__set_autoload(bpf->progs.before_probe, reads_pmu);
	if (reads_pmu)
		bpf_map__set_max_entries(bpf->maps.pmu_events,
					 PMU_EVENT_INDEX(libbpf_num_possible_cpus(), 0, 0));
}

static struct error *open_readings(struct source *source)
{
	unsigned kinds = kinds_of(source->plan);

	if (kinds && !source->bpf->rodata->has_btf)
		return error_hint(error_new("the read= trigger needs a kernel with BTF"),
				  "leave it out, or use a kernel with CONFIG_DEBUG_INFO_BTF");
	return kinds & PMU_KIND_BITS ? pmu_events_open(source, kinds) : NULL;
}

static void close_readings(G_GNUC_UNUSED struct source *source)
{
}

static void locate_variables(struct source *source, struct process *process)
{
	unsigned count = source->plan->options.watch.variable_count;
	const struct mapping *program = count ? process_program_mapping(process) : NULL;
	struct watched_variables watched = { 0 };

	if (!program)
		return;
	for (unsigned i = 0; i < count; i++) {
		const struct variable *variable = watched_variable(program->module, i);

		watched.addresses[i] = program->bias + variable->address;
		watched.sizes[i] = variable->size;
	}
	if (bpf_map__update_elem(source->bpf->maps.watched_variables, &process->space,
				 sizeof(process->space), &watched, sizeof(watched), BPF_ANY))
		outcome_note(source->outcome, "the variables of process %d were not watched: %s",
			     process->pid, g_strerror(errno));
}

static void begin_process(struct source *source, struct process *process, G_GNUC_UNUSED bool is_new)
{
	locate_variables(source, process);
}

/* A program that was given to the loader to run is mapped only after the exec. */
static void remap(struct source *source, struct process *process, G_GNUC_UNUSED bool lost,
		  bool gained)
{
	if (gained)
		locate_variables(source, process);
}

static void remove_process(struct source *source, struct process *process, bool is_final)
{
	if (is_final && source->plan->options.watch.variable_count)
		bpf_map__delete_elem(source->bpf->maps.watched_variables, &process->space,
				     sizeof(process->space), 0);
}

const struct source_ops readings_source_ops = {
	.size = sizeof(struct source),
	.open = open_readings,
	.close = close_readings,
	.begin_process = begin_process,
	.remap = remap,
	.remove = remove_process,
};
