#include "user/record/syscall/loads.h"

#include <string.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/values/syscalls/table.h"

/* The id of the load of the system calls that are not sent. Only detaching takes it away. */
#define TRACEPOINTS_ID KERNEL_FUNCTION_IDS

void kernel_loads_publish(struct syscall_source *syscalls)
{
	for (unsigned id = 0; id < SYSCALL_IDS; id++) {
		const struct function *function = syscalls->source.plan->kernel->by_id[id];
		const struct kernel_call *call = kernel_call_of(syscalls, function);
		struct syscall_spec spec = syscall_reads(call->format);

		if (call->is_wanted && !call->is_muted && !syscall_serves_probes(id))
			spec.flags |= SYSCALL_WANTED;
		if (actions_of(function) & ACTION_STACK)
			spec.flags |= SYSCALL_WANTS_STACK;
		memcpy(syscalls->source.bpf->bss->syscall_specs[id], &spec, sizeof(spec));
	}
}

/* BPF times every page fault, and sends only the slow ones. */
static void count_faults(struct syscall_source *syscalls)
{
	struct kernel_call *call = &syscalls->calls[PAGE_FAULT_ID];
	uint64_t count = syscalls->source.bpf->bss->timed_faults - syscalls->timed_faults;

	syscalls->timed_faults += count;
	call->hits += count;
	call->cost_ns += count * syscalls->fault_ns;
	syscalls->source.outcome->kernel_ns += count * syscalls->fault_ns;
}

static void count_unsent(struct syscall_source *syscalls, GArray *loads, bool restarts)
{
	uint64_t count = syscalls->source.bpf->bss->unsent_syscalls - syscalls->unsent_syscalls;
	uint32_t hits = syscalls->unsent_in_period + count;

	syscalls->unsent_syscalls += count;
	syscalls->unsent_in_period = restarts ? 0 : hits;
	syscalls->source.outcome->kernel_ns += count * syscalls->tracepoint_ns;
	if (hits)
		g_array_append_vals(loads,
				    &(struct probe_load){ &syscalls->source, TRACEPOINTS_ID, hits,
							  hits * syscalls->tracepoint_ns,
							  RANK_NAMED, .name = "system calls",
							  .is_muted = !syscalls->tracepoints.count,
							  .takes_no_trap = true },
				    1);
}

/* A call that begins between two windows is not found later, so no trigger can be watched so. */
static struct probe_load load_of(struct source *source, const struct kernel_call *call)
{
	const struct function *function = call->function;
	enum probe_rank rank = rank_of(function);

	return (struct probe_load){
		source,
		kernel_function_id(function),
		call->hits,
		call->cost_ns,
		rank,
		/* -k asked for it, so it outlasts a deeper call of the same cost. */
		.depth = 1,
		.group = rank ? function : NULL,
		.function = rank ? function : NULL,
		.name = function->name,
		.is_muted = call->is_muted && !call->is_windowed,
		.is_windowed = call->is_windowed,
		.takes_no_trap = true,
	};
}

void kernel_loads_count(struct source *source, GArray *loads, bool restarts)
{
	struct syscall_source *syscalls = (struct syscall_source *)source;

	if (!syscalls->calls)
		return;
	count_faults(syscalls);
	count_unsent(syscalls, loads, restarts);
	for (struct kernel_call *call = syscalls->calls;
	     call < syscalls->calls + KERNEL_FUNCTION_IDS; call++) {
		if (call->hits)
			g_array_append_vals(loads, (struct probe_load[]){ load_of(source, call) },
					    1);
		if (restarts)
			call->hits = call->cost_ns = 0;
	}
}

static void mute_tracepoints(struct syscall_source *syscalls, bool is_muted)
{
	struct source *source = &syscalls->source;

	if (!is_muted)
		return outcome_fail(source->outcome, syscall_tracepoints_attach(
							     &syscalls->tracepoints, source->bpf));
	syscall_tracepoints_detach(&syscalls->tracepoints);
	outcome_note(
		source->outcome,
		"the governor muted all system calls, since even passing over the others cost too much; --max-overhead=off would keep them");
}

static void set_muted(struct source *source, GArray *loads, bool is_muted, bool in_windows)
{
	struct syscall_source *syscalls = (struct syscall_source *)source;
	bool has_changed = false;

	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source)
			continue;
		if (load->id == TRACEPOINTS_ID) {
			mute_tracepoints(syscalls, is_muted);
			continue;
		}
		struct kernel_call *call = &syscalls->calls[load->id];

		call->is_muted = is_muted;
		call->is_windowed = in_windows;
		has_changed = true;
		if (load->id == PAGE_FAULT_ID) {
			fault_events_pause(syscalls->faults, is_muted);
			syscalls->faults_resumed_at =
				is_muted ? syscalls->faults_resumed_at : now_ns();
		}
		if (is_muted && !in_windows)
			outcome_note(source->outcome,
				     "the governor muted %s; --max-overhead=off would keep it",
				     call->function->name);
	}
	if (has_changed)
		kernel_loads_publish(syscalls);
}

void kernel_loads_mute(struct source *source, GArray *loads, bool in_windows)
{
	set_muted(source, loads, true, in_windows);
}

void kernel_loads_restore(struct source *source, GArray *loads, bool in_windows)
{
	set_muted(source, loads, false, in_windows);
}

/* Any function may make any system call, so none is seen whole while an -F function is not. */
void kernel_loads_list_unwatched(struct source *source, GHashTable *functions,
				 G_GNUC_UNUSED GHashTable *events)
{
	const struct syscall_source *syscalls = (struct syscall_source *)source;
	bool lacks_root = false;

	if (!syscalls->calls)
		return;
	VALUES_FOREACH (const struct function, function, functions)
		lacks_root |= actions_of(function) & ACTION_FILTER;
	for (unsigned id = 0; id < KERNEL_FUNCTION_IDS; id++) {
		const struct kernel_call *call = &syscalls->calls[id];

		bool is_detached = !syscalls->tracepoints.count && id != PAGE_FAULT_ID;

		if (call->is_muted || (is_detached && call->is_wanted) ||
		    (lacks_root && call->was_seen && !(actions_of(call->function) & ACTION_FILTER)))
			g_hash_table_add(functions, call->function);
	}
}
