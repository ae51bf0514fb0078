#include "user/record/uprobe/placement.h"

#include <bpf/bpf.h>
#include <tracer.skel.h>

#include "user/plan/patch/limits.h"
#include "user/proc/proc.h"
#include "user/record/task/thread.h"
#include "user/record/uprobe/planned_addresses.h"

struct probed_process *probed_process_of(struct source *source, struct process *process)
{
	struct probed_process *probed = g_hash_table_lookup(source->processes, KEY(process->pid));

	if (probed)
		return probed;
	probed = g_new(struct probed_process, 1);
	*probed = (struct probed_process){
		(struct uprobe_source *)source,
		process,
		links_new(source, process->pid, process->space),
		.planned_depths = planned_depths_new(),
	};
	/* Without BTF, a waiting thread yields its CPU only if it has this address to fault on. */
	if (!source->bpf->rodata->has_btf)
		bpf_map_update_elem(bpf_map__fd(source->bpf->maps.stack_gaps), &process->pid,
				    (uint64_t[]){ stack_gap_of(process->pid) }, BPF_ANY);
	g_hash_table_insert(source->processes, KEY(process->pid), probed);
	return probed;
}

static unsigned place_probes(struct probed_process *probed, unsigned limit)
{
	struct uprobe_source *uprobes = probed->uprobes;
	struct process *process = probed->process;
	g_autoptr(GPtrArray) placed = g_ptr_array_new();
	bool is_complete = true;

	if (process->unstubbed->len)
		outcome_fail(uprobes->source.outcome, links_add(probed->links, process->unstubbed));
	g_ptr_array_set_size(process->unstubbed, 0);
	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code)) {
		struct module *module = mapping->module;

		if (module && placed->len < limit && links_have_unplaced(probed->links, module))
			outcome_fail(uprobes->source.outcome,
				     links_place(probed->links, process, module, limit,
						 uprobes->lingering, placed));
		is_complete &= !module || !links_have_unplaced(probed->links, module);
	}
	if (placed->len && process->cannot_grow)
		outcome_note(
			uprobes->source.outcome,
			"the main thread of process %d exited, after which the kernel places no new probes; calls beneath marked ones are missing",
			process->pid);
	if (is_complete)
		planned_add_callees(probed, placed);
	return placed->len;
}

unsigned placement_place(struct source *source, struct process *process, unsigned limit)
{
	unsigned placed = place_probes(probed_process_of(source, process), limit);

	if (source->plan->concerns_all_processes) {
		VALUES_FOREACH (struct probed_process, other, source->processes)
			place_probes(other, limit);
	}
	return placed;
}

void placement_remap(struct source *source, struct process *process, bool lost, bool gained)
{
	struct probed_process *probed = probed_process_of(source, process);

	if (lost)
		planned_clear(probed);
	if (gained)
		probed->waits_replayed = 0;
	probed->has_new_modules |= gained;
}

static bool is_spawning(const struct process *process)
{
	VALUES_FOREACH (const struct thread, thread, process->tasks->threads) {
		if (thread->process == process && thread->is_spawning)
			return true;
	}
	return false;
}

void placement_lose_thread(struct source *source, struct thread *thread)
{
	struct process *process = thread->process;
	struct probed_process *probed = probed_process_of(source, process);

	if (links_outlive_thread(probed->links, thread->tid)) {
		probed->gap = is_spawning(process) && !probed->gap ? GAP_UNLESS_EXEC : GAP;
		process_place(process, G_MAXUINT);
	}
	/* uprobe_multi finds a process's memory through its main thread. */
	process->cannot_grow |=
		thread->tid == process->pid && !tracer_single_probes(source->tracer);
}

/* The process's program, or NULL if links from an earlier run of that program would not do. */
static const struct module *program_to_keep(const struct probed_process *probed)
{
	const struct source *source = &probed->uprobes->source;
	const struct module *program = process_program(probed->process);

	/* USDT links are made anew, and only a new space tells the old ones' events apart. */
	if (!program || !source->is_launched || source->plan->events ||
	    tracer_single_probes(source->tracer))
		return NULL;
	/* The next run may give stubs to other probes. */
	if (source->costs->stub_ns && !program_reason_against_stubs(program))
		return NULL;
	/* In the next run node may copy its code, or a library may come that uretprobes crash. */
	return program->runtime->text_mover || source->plan->options.uretprobes ? NULL : program;
}

void placement_exec(struct source *source, struct process *process, bool by_main_thread)
{
	struct probed_process *probed = probed_process_of(source, process);

	/* Another thread's exec ends the main thread, through which the links find the process. */
	if (by_main_thread)
		probed->uprobes->kept = (struct kept_links){ program_to_keep(probed),
							     TAKE(probed->links), process->space };
	if (probed->gap == GAP_UNLESS_EXEC)
		probed->gap = NO_GAP;
}

void placement_take_kept_links(struct probed_process *probed)
{
	struct kept_links kept = probed->uprobes->kept;

	probed->uprobes->kept = (struct kept_links){ 0 };
	/* As leftovers they would fire again if the process mapped those files once more. */
	if (!kept.program || program_to_keep(probed) != kept.program)
		return links_free(kept.links, NULL);
	links_free(probed->links, NULL);
	probed->links = kept.links;
	probed->process->space = kept.space;
}

void placement_remove(struct source *source, struct process *process, bool is_final)
{
	struct probed_process *probed = probed_process_of(source, process);

	if (!is_final)
		return links_remove_all(probed->links);
	if (probed->gap)
		outcome_note(
			source->outcome,
			"the probes of process %d went with an exiting thread and were placed again; the calls in between are missing",
			process->pid);
	links_free(TAKE(probed->links), source->is_launched ? &probed->uprobes->leftovers : NULL);
	if (!source->bpf->rodata->has_btf)
		bpf_map_delete_elem(bpf_map__fd(source->bpf->maps.stack_gaps), &process->pid);
	planned_clear(probed);
	g_hash_table_unref(probed->planned_depths);
	g_hash_table_remove(source->processes, KEY(process->pid));
}
