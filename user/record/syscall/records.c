#include "user/record/syscall/records.h"

#include "user/record/collect/goroutines.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/idle_time.h"
#include "user/record/collect/kernel_calls.h"
#include "user/record/collect/trace_sink.h"

static bool is_recorded(const struct thread *thread)
{
	return thread->output && !thread_awaits_stack(thread) && !thread->sink->nop;
}

/* BPF reads the time as it starts, so its own work comes after that. */
static void charge(struct syscall_source *syscalls, struct thread *thread, struct kernel_call *call,
		   uint64_t bpf_ns)
{
	uint64_t before_ns = syscalls->tracepoint_ns / 2;

	call->cost_ns += before_ns + bpf_ns;
	syscalls->source.outcome->kernel_ns += before_ns + bpf_ns;
	call_filter_charge(thread->filter, before_ns, bpf_ns);
}

static const char *find_literal(void *process, uint64_t address, int *length)
{
	size_t found = 0;
	const char *text = hit_values_literal(process, address, MAX_PATH_BYTES, &found);

	*length = found;
	return text;
}

static void encode_arguments(const struct kernel_call *call, const struct ring_syscall *record,
			     struct process *process, struct value_payload *arguments)
{
	if (kernel_function_id(call->function) == record->id)
		return syscall_encode(call->format, record,
				      (struct text_finder){ find_literal, process }, arguments);
	/* BPF does not know that this number has no name. */
	arguments->size = arguments->unavailable = 0;
	payload_add_integer(arguments, record->id, sizeof(int64_t));
}

/* Returns the thread, or the goroutine that it runs. */
static struct thread *begin_call(struct thread *thread, const struct ring_syscall *record)
{
	struct thread *stale = kernel_call_owner(thread);

	thread_end_wait(thread, record->head.time);
	thread_switch_in(thread, &record->head);
	if (stale)
		shadow_stack_leave_kernel(stale->stack, record->head.time, MARK_END_UNSEEN);
	return goroutines_enter_kernel(thread, record->goroutine, &record->head);
}

static void enter(struct syscall_source *syscalls, struct thread *thread,
		  const struct ring_syscall *record)
{
	struct function *function = syscalls->source.plan->kernel->by_id[record->id];
	struct kernel_call *call = kernel_call_of(syscalls, function);
	bool began_earlier = record->head.flags & RING_BEGAN_EARLIER;
	struct ring_head head = { .cpu = record->head.cpu, .time = record->head.time };
	struct value_payload arguments;

	call->hits++;
	if (!is_recorded(thread) || (began_earlier && kernel_call_owner(thread)))
		return charge(syscalls, thread, call, record->cost_ns);
	struct thread *owner =
		began_earlier ? thread->goroutine ?: thread : begin_call(thread, record);

	charge(syscalls, owner, call, record->cost_ns);
	call->was_seen = true;
	/* The sleep that the stack dump found is in this call. */
	if (began_earlier)
		head.time = MAX(thread->stack_dump.time, call_filter_last_time(owner->filter));
	if (record->lost)
		kernel_calls_lose(owner, head.time, record->lost);
	encode_arguments(call, record, thread->process, &arguments);
	kernel_call_enter(owner, &(struct kernel_entry){ head.time, function, &arguments,
							 began_earlier, !began_earlier });
	if (began_earlier && !owner->switched_out)
		thread_switch_out(owner, &head);
}

static void leave(struct syscall_source *syscalls, struct thread *thread,
		  const struct ring_syscall_return *record)
{
	struct thread *owner = kernel_call_owner(thread);

	if (!owner)
		return;
	/* The open call ended while the programs were detached, and this is a later one's return.
	 */
	if (call_filter_last_time(owner->filter) < syscalls->tracepoints.attached_at)
		return shadow_stack_leave_kernel(owner->stack, record->head.time, MARK_END_UNSEEN);
	charge(syscalls, owner, kernel_call_of(syscalls, shadow_stack_kernel_call(owner->stack)),
	       record->cost_ns);
	kernel_call_leave(thread, &record->head, &(long){ record->result });
}

/* The stubs' memory is faulted in too: their code as it runs, and the rings by the stub runtime. */
static bool is_fault_of_stubs(GArray *mappings, const struct ring_page_fault *record)
{
	const struct mapping *code = mappings_find(mappings, record->pc);
	const struct mapping *data = mappings_find(mappings, record->address);

	return (data && data->is_stubs) ||
	       (code && code->is_stubs &&
		code->end - code->start <= offsetof(struct stub_memory, process));
}

static void end_returned_calls(struct thread *thread, const struct ring_page_fault *record,
			       uint64_t time)
{
	const struct mapping *code =
		mappings_find(process_code_mappings(thread->process->code), record->pc);

	if (code && code->is_stubs)
		shadow_stack_end_returned(thread->stack, time, record->stack_pointer, NULL);
	else if (code && code->module && code->module->plan)
		shadow_stack_end_returned(
			thread->stack, time, record->stack_pointer,
			module_function_at(code->module, record->pc - code->bias));
}

static void fault(struct syscall_source *syscalls, struct thread *thread,
		  const struct ring_page_fault *record)
{
	struct kernel_call *call = &syscalls->calls[PAGE_FAULT_ID];
	const char *kind = record->head.flags & RING_MAJOR_FAULT ? "major" : "minor";
	struct value_payload arguments;

	if (!is_recorded(thread) || record->start < syscalls->faults_resumed_at ||
	    is_fault_of_stubs(process_code_mappings(thread->process->code), record))
		return;
	thread_end_wait(thread, record->start);
	struct thread *owner = goroutines_enter_kernel(thread, record->goroutine, &record->head);
	uint64_t start = MAX(record->start, call_filter_last_time(owner->filter));

	/* Where results are read, no probe is slid. */
	if (owner == thread && !values_want_results(syscalls->source.plan->values))
		end_returned_calls(thread, record, start);
	call->was_seen = true;
	arguments.size = arguments.unavailable = 0;
	payload_add_integer(&arguments, record->address, sizeof(uint64_t));
	payload_add_text(&arguments, kind, strlen(kind));
	payload_end(&arguments);
	kernel_call_enter(owner,
			  &(struct kernel_entry){ start, call->function, .arguments = &arguments });
	kernel_call_leave(thread, &record->head, NULL);
}

void records_handle(struct source *source, struct thread *thread, const struct ring_head *record)
{
	struct syscall_source *syscalls = (struct syscall_source *)source;

	if (record->kind == RING_SYSCALL)
		enter(syscalls, thread, (const void *)record);
	else if (record->kind == RING_SYSCALL_RETURN)
		leave(syscalls, thread, (const void *)record);
	else if (record->kind == RING_PAGE_FAULT)
		fault(syscalls, thread, (const void *)record);
}
