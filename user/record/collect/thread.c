#include "user/record/collect/thread.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/record/collect/process.h"
#include "user/record/collect/stack_dumps.h"

/* Each call is an entry and an exit. */
#define RECORDS_PER_CALL 2

struct thread *thread_new(struct process *process, const struct ring_task *record)
{
	struct recording *recording = process->recording;
	struct thread *thread = g_new0(struct thread, 1);

	thread->process = process;
	thread->tid = record->head.tid;
	thread->start = record->head;
	g_strlcpy(thread->name, record->name, sizeof(thread->name));
	thread->filter = call_filter_new(&recording->filter_state, thread);
	thread->stack = shadow_stack_new(thread->filter, process->parked);
	thread->stack_dump.timer_fd = -1;
	process->thread_count++;
	g_hash_table_insert(recording->threads, KEY(thread->tid), thread);
	recording->last_found = thread;
	return thread;
}

void thread_free(struct thread *thread)
{
	struct process *process = thread->process;

	WATCH(process->recording->watcher, thread_end, thread->tid);
	stack_dump_cancel(thread);
	g_hash_table_remove(process->recording->threads, KEY(thread->tid));
	process->recording->last_found = NULL;
	shadow_stack_free(thread->stack);
	call_filter_free(thread->filter);
	g_clear_pointer(&thread->open_spans, g_array_unref);
	g_clear_pointer(&thread->values.readings, g_array_unref);
	g_free(thread);
	if (--process->thread_count == 0)
		process_free(process);
}

struct thread *thread_find(struct recording *recording, int tid)
{
	if (!recording->last_found || recording->last_found->tid != tid)
		recording->last_found = g_hash_table_lookup(recording->threads, KEY(tid));
	return recording->last_found;
}

void thread_declare(struct thread *thread)
{
	struct process *process = thread->process;

	thread->output = writer_add_thread(process->recording->writer, thread->start.time,
					   process->pid, thread->tid);
	writer_thread_name(thread->output, thread->start.cpu, thread->start.time, thread->name);
}

void thread_rename(struct thread *thread, const struct ring_task *record)
{
	g_strlcpy(thread->name, record->name, sizeof(thread->name));
	if (thread->output)
		writer_thread_name(thread->output, record->head.cpu, record->head.time,
				   thread->name);
}

static struct writer_module *writer_module_of(struct recording *recording, struct module *module)
{
	struct writer_module *found = g_hash_table_lookup(recording->writer_modules, module);
	const struct binary *binary = module->binary;

	if (!found) {
		found = writer_add_module(recording->writer, module_path(module),
					  binary ? binary->build_id : NULL,
					  binary ? binary->end - binary->base : 1);
		g_hash_table_insert(recording->writer_modules, module, found);
	}
	return found;
}

static void add_specs(struct writer_symbol *symbol, const struct function_values *values)
{
	if (!values)
		return;
	symbol->argument_spec = values->arguments ? values->arguments->spec : NULL;
	symbol->return_spec = values->result ? values->result->spec : NULL;
	symbol->enums = values->enums;
}

/* What a process's records call a function. */
struct trace_name {
	uint64_t address;
	const struct module *library;
};

/* The module that the thread's innermost call reached, if that is a call to `import`. */
static struct module *library_reached(const struct thread *thread, const struct function *import)
{
	GArray *frames = shadow_stack_frames(thread->stack);
	const struct callee *callee =
		frames->len ? &ARRAY_LAST(struct frame, frames)->callee : NULL;

	return callee && callee->shown == import && callee->actual && callee->actual->module->binary
		       ? callee->actual->module
		       : NULL;
}

/* Where a library call goes. An import belongs to the module that makes the call. */
static struct module *library_of(const struct thread *thread, struct function *function)
{
	if (!function->is_libcall)
		return NULL;
	if (!function->import)
		return function->module->binary ? function->module : NULL;
	/* An ifunc's slot may not be bound yet, and -t holds a call back until it is over. */
	return library_reached(thread, function)
		       ?: memory_map_definer(thread->process->map, function);
}

G_GNUC_NO_INLINE static uint64_t add_trace_name(struct thread *thread, struct function *function)
{
	struct process *process = thread->process;
	struct module *module = function->module, *library = library_of(thread, function);
	uint64_t base = module->binary ? module->binary->base : 0, bias = 0;
	struct writer_symbol symbol = { .name = function->name,
					.offset = function->address - base,
					.size = function->size,
					.type = function->type };
	struct trace_name *name = g_new(struct trace_name, 1);

	if (library)
		symbol.library = writer_module_of(process->recording, library);
	add_specs(&symbol, function_final_values(function));
	memory_map_bias(process->map, module, &bias);
	symbol.source_file = module_source_file(module, function->address, &symbol.source_line);
	name->library = library;
	name->address =
		writer_add_symbol(process->session, writer_module_of(process->recording, module),
				  bias + base, &symbol);
	g_hash_table_insert(process->trace_addresses, function, name);
	return name->address;
}

static uint64_t trace_address(struct thread *thread, struct function *function)
{
	const struct trace_name *name =
		g_hash_table_lookup(thread->process->trace_addresses, function);
	/* The library of a call that has yet to bind its slot is a guess, which later calls check.
	 */
	const struct module *reached =
		function->import && function->is_libcall ? library_reached(thread, function) : NULL;

	return name && (!reached || reached == name->library) ? name->address
							      : add_trace_name(thread, function);
}

static void write_entry(void *context, uint64_t time, struct function *function, unsigned marks,
			const struct entry_details *details)
{
	struct thread *thread = context;
	struct outcome *outcome = thread->process->recording->outcome;

	WATCH(thread->process->recording->watcher, entry, thread->tid, time, function, marks);
	outcome->calls++;
	outcome->new_calls += !(marks & MARK_ENTERED_EARLIER);
	outcome_count_marks(outcome, function, marks);
	details_write_entry(thread, time, trace_address(thread, function), marks, details);
}

static void write_exit(void *context, uint64_t time, struct function *function, unsigned marks,
		       bool seen_returning)
{
	struct thread *thread = context;

	WATCH(thread->process->recording->watcher, exit, thread->tid, time, marks);
	outcome_count_marks(thread->process->recording->outcome, function, marks);
	details_write_exit(thread, time, function, marks, seen_returning);
}

static void write_loss(void *context, uint64_t time, uint64_t calls)
{
	struct thread *thread = context;

	thread->process->recording->outcome->lost_calls += calls;
	writer_lost(thread->output, time, RECORDS_PER_CALL * calls);
}

static void report_slow_call(void *context, const struct function *function, uint64_t start,
			     uint64_t end, uint64_t duration_ns)
{
	const struct thread *thread = context;

	flight_recorder_slow_call(thread->process->recording->flight, thread->tid, function, start,
				  end, duration_ns);
}

const struct call_sink thread_sink = {
	.entry = write_entry,
	.exit = write_exit,
	.lost = write_loss,
	.slow = report_slow_call,
	.keep_details = details_keep,
	.free_details = details_free,
};

void thread_switch_out(struct thread *thread, const struct ring_head *record)
{
	const struct recording *recording = thread->process->recording;
	bool preempted = record->flags & RING_PREEMPTED;

	/* An unpaired switch would corrupt the durations around it. */
	if (thread->switched_out)
		thread_switch_in(thread, record);
	thread->preempted = preempted;
	if (!recording->sched_events || !call_filter_is_inside(thread->filter) ||
	    (preempted && recording->filter->no_sched_preempt))
		return;
	writer_switch_out(thread->output, record->cpu, record->time, preempted);
	WATCH(recording->watcher, switch_out, thread->tid, record->time);
	thread->switched_out = true;
}

void thread_switch_in(struct thread *thread, const struct ring_head *record)
{
	if (thread->switched_out) {
		if (!thread->preempted && thread->wakeup.time)
			writer_wakeup(thread->output, record->time, &thread->wakeup);
		writer_switch_in(thread->output, record->cpu, record->time);
		WATCH(thread->process->recording->watcher, switch_in, thread->tid, record->time);
	}
	thread->switched_out = false;
	thread->wakeup.time = 0;
}

void thread_wake(struct thread *thread, const struct ring_wakeup *record)
{
	thread->wakeup = (struct wakeup){ .time = record->head.time,
					  .waker = WAKER_THREAD,
					  .tid = record->tid,
					  .pid = record->pid };
	if (record->head.flags)
		thread->wakeup.waker = record->head.flags & RING_WOKEN_WHILE_IDLE ? WAKER_IDLE_CPU
										  : WAKER_INTERRUPT;
	else
		g_strlcpy(thread->wakeup.name, record->name, sizeof(thread->wakeup.name));
}
