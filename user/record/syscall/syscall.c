#include "user/record/syscall/syscall.h"

#include <tracer.skel.h>

#include "user/proc/proc.h"
#include "user/record/kernel/adoption.h"
#include "user/record/syscall/loads.h"
#include "user/record/syscall/records.h"
#include "user/record/syscall/timing.h"
#include "user/record/task/thread.h"
#include "user/values/syscalls/table.h"

#define TRIGGERS (ACTION_TRACE_ON | ACTION_TRACE_OFF | ACTION_FINISH)

static struct bpf_program *entry_program(const struct plan *plan, const struct tracer_bpf *bpf)
{
	for (unsigned id = 0; id < SYSCALL_IDS; id++) {
		if (actions_of(plan->kernel->by_id[id]) & ACTION_STACK)
			return bpf->progs.on_kernel_entry_with_stack;
	}
	return bpf->progs.on_kernel_entry;
}

void syscall_source_configure(const struct plan *plan, struct tracer_bpf *bpf)
{
	if (!plan->kernel)
		return;
	struct bpf_program *programs[] = {
		entry_program(plan, bpf),      bpf->progs.on_kernel_return,
		bpf->progs.find_open_syscall,  bpf->progs.on_fault,
		bpf->progs.on_minor_fault_end, bpf->progs.on_major_fault_end,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		bpf_program__set_autoload(programs[i], true);
		bpf_program__set_autoattach(programs[i], false);
	}
}

static void describe_values(struct syscall_source *syscalls, struct kernel_call *call, unsigned id)
{
	struct syscall known = syscall_by_number(id);
	g_autoptr(GString) spec = g_string_new(NULL);
	g_autoptr(GString) enums = g_string_new(NULL);

	/* A call without a name shows its number, and a fault its address and its kind. */
	call->format = (struct syscall_format){ id == PAGE_FAULT_ID ? "xs" : known.signature ?: "n",
						syscalls->source.bpf->rodata->has_btf };
	syscall_describe(call->format, spec, enums);
	call->arguments.spec = g_string_chunk_insert_const(syscalls->specs, spec->str);
	call->result.spec = known.returns_address ? "retval/x64" : "retval/i64";
	call->values = (struct function_values){
		.arguments = spec->len ? &call->arguments : NULL,
		.result = id == PAGE_FAULT_ID ? NULL : &call->result,
		.enums = enums->len ? g_string_chunk_insert_const(syscalls->specs, enums->str)
				    : NULL,
	};
	kernel_function_set_values(call->function, &call->values);
}

static bool is_wanted(const struct function *function, bool only_roots)
{
	unsigned actions = actions_of(function);

	return (actions & TRIGGERS) || (!(actions & (ACTION_NOTRACE | ACTION_HIDE)) &&
					(!only_roots || (actions & ACTION_FILTER)));
}

static uint64_t increase(uint64_t before_ns, uint64_t after_ns)
{
	return MAX(after_ns, before_ns) - before_ns;
}

static void go_without_faults(struct syscall_source *syscalls, struct error *err)
{
	if (err)
		outcome_note(syscalls->source.outcome, "page faults are missing: %s",
			     error_text(err));
	error_free(err);
}

static struct error *watch_faults(struct syscall_source *syscalls)
{
	AUTO(fault_events) struct fault_events *own = fault_events_new(syscalls->source.bpf);
	uint64_t plain_ns = time_own_fault();

	TRY(fault_events_add(own, gettid()));
	syscalls->fault_ns = increase(plain_ns, time_own_fault());
	syscalls->faults = fault_events_new(syscalls->source.bpf);
	return NULL;
}

static struct error *open_source(struct source *source)
{
	struct syscall_source *syscalls = (struct syscall_source *)source;

	if (!source->plan->kernel)
		return NULL;
	bool only_roots = kernel_functions_are_only_roots(source->plan);

	syscalls->calls = g_new0(struct kernel_call, KERNEL_FUNCTION_IDS);
	syscalls->specs = g_string_chunk_new(4096);
	for (unsigned id = 0; id < KERNEL_FUNCTION_IDS; id++) {
		struct kernel_call *call = &syscalls->calls[id];

		if (kernel_function_id(source->plan->kernel->by_id[id]) != id)
			continue;
		call->function = source->plan->kernel->by_id[id];
		call->is_wanted = is_wanted(call->function, only_roots);
		describe_values(syscalls, call, id);
	}
	kernel_loads_publish(syscalls);
	if (syscalls->calls[PAGE_FAULT_ID].is_wanted)
		go_without_faults(syscalls, watch_faults(syscalls));
	return NULL;
}

static void close_source(struct source *source)
{
	struct syscall_source *syscalls = (struct syscall_source *)source;

	if (!syscalls->calls)
		return;
	if (source->bpf->bss->lost_kernel_calls)
		outcome_note(
			source->outcome,
			"%llu system calls and page faults were lost because the buffer was full; raise -b, or leave the busiest out with -N",
			source->bpf->bss->lost_kernel_calls);
	syscall_tracepoints_detach(&syscalls->tracepoints);
	fault_events_free(syscalls->faults);
	g_string_chunk_free(syscalls->specs);
	g_free(syscalls->calls);
}

/* The programs that watch event loops are attached by now, so only what these add is timed. */
static struct error *watch_syscalls(struct syscall_source *syscalls)
{
	uint64_t plain_ns = time_own_syscall();

	TRY(syscall_tracepoints_attach(&syscalls->tracepoints, syscalls->source.bpf));
	syscalls->tracepoint_ns = increase(plain_ns, time_own_syscall());
	return NULL;
}

static void begin_process(struct source *source, struct process *process, bool is_new)
{
	struct syscall_source *syscalls = (struct syscall_source *)source;

	bool is_first = syscalls->calls && !syscalls->has_begun;

	syscalls->has_begun = true;
	if (is_first)
		outcome_fail(source->outcome, watch_syscalls(syscalls));
	/* Later threads and processes inherit the events. */
	if (!syscalls->faults ||
	    (source->is_launched ? !is_first : is_new || source->bpf->bss->armed))
		return;
	g_autoptr(GArray) tids = live_threads_of(process->pid);
	struct error *err = NULL;

	ARRAY_FOREACH (const int, tid, tids)
		err = err ?: fault_events_add(syscalls->faults, *tid);
	go_without_faults(syscalls, err);
}

static void find_sleeper(struct source *source, struct thread *thread)
{
	if (source->plan->kernel && source->bpf->rodata->has_btf)
		iterate_tasks(source->bpf->progs.find_open_syscall, 0, thread->tid);
}

const struct source_ops syscall_source_ops = {
	.size = sizeof(struct syscall_source),
	.open = open_source,
	.close = close_source,
	.begin_process = begin_process,
	.find_sleeper = find_sleeper,
	.handle = records_handle,
	.count_hits = kernel_loads_count,
	.mute = kernel_loads_mute,
	.restore = kernel_loads_restore,
	.list_unwatched = kernel_loads_list_unwatched,
};
