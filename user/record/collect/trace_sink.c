#include "user/record/collect/trace_sink.h"

#include <string.h>

#include "user/record/collect/hit_conditions.h"
#include "user/record/collect/hit_values.h"
#include "user/record/readings/counter_events.h"
#include "user/record/readings/watch_events.h"

/* Each call is an entry and an exit. */
#define RECORDS_PER_CALL 2

struct entry_details {
	GArray *stack;			  /* struct stack_frame, or NULL */
	const struct call_site *site;	  /* or NULL */
	struct counter_reading *counters; /* or NULL */
	struct ring_watch *watched;	  /* or NULL */
	struct call_values arguments;
	uint8_t payload[];
};

static struct writer_module *writer_module_of(const struct thread *thread, struct module *module)
{
	struct writer_module *found = g_hash_table_lookup(thread->sink->writer_modules, module);
	const struct binary *binary = module->binary;

	if (!found) {
		found = writer_add_module(thread->process->tasks->writer, module->path,
					  binary ? binary->build_id : NULL,
					  binary ? binary->end - binary->base
						 : module->stand_in_bytes);
		g_hash_table_insert(thread->sink->writer_modules, module, found);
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

/* How a process's records refer to a function. */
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

/* The library that a call goes to. An import's own module is the one that makes the call. */
static struct module *library_of(const struct thread *thread, struct function *function)
{
	if (!function->is_libcall)
		return NULL;
	if (!function->import)
		return function->module->binary ? function->module : NULL;
	/* An ifunc's slot may not be bound yet, and -t holds a call back until it is over. */
	return library_reached(thread, function)
		       ?: process_code_definer(thread->process->code, function);
}

G_GNUC_NO_INLINE static uint64_t add_trace_name(struct thread *thread, struct function *function)
{
	struct process *process = thread->process;
	struct module *module = function->module, *library = library_of(thread, function);
	uint64_t base = module->binary ? module->binary->base : 0, bias = 0;
	struct writer_symbol symbol = { .name = function->selection->name,
					.offset = function->address - base,
					.size = function->size,
					.type = function->selection->type };
	struct trace_name *name = g_new(struct trace_name, 1);

	if (library)
		symbol.library = writer_module_of(thread, library);
	add_specs(&symbol, function_final_values(function));
	mappings_bias(process_code_mappings(process->code), module, &bias);
	symbol.source_line = function->selection->script_line;
	symbol.source_file =
		function->selection->script
			?: module_source_file(module, function->address, &symbol.source_line);
	name->library = library;
	name->address = writer_add_symbol(process->session, writer_module_of(thread, module),
					  bias + base, &symbol);
	g_hash_table_insert(process->trace_names, function, name);
	return name->address;
}

static uint64_t trace_address(struct thread *thread, struct function *function)
{
	const struct trace_name *name = g_hash_table_lookup(thread->process->trace_names, function);
	/* Until a call has bound its slot, its library is a guess, so later calls check it. */
	const struct module *reached =
		function->import && function->is_libcall ? library_reached(thread, function) : NULL;

	return name && (!reached || reached == name->library) ? name->address
							      : add_trace_name(thread, function);
}

uint64_t trace_sink_known_address(const struct process *process, struct callee callee)
{
	const struct trace_name *name = g_hash_table_lookup(process->trace_names, callee.shown);
	bool names_library =
		callee.shown->import && callee.shown->is_libcall && callee.actual->module->binary;

	return name && (!names_library || name->library == callee.actual->module) ? name->address
										  : 0;
}

/* Returns the function that starts at `pointer` or the variable that covers it, or NULL. */
static const struct symbol *find_pointee(struct module *module, uint64_t pointer, char *type)
{
	uint64_t code = binary_code_address(module->binary, pointer);
	const struct symbol *function = symtab_find(module->symtab, code);

	*type = function ? 'T' : SYMBOL_TYPE_DATA;
	if (function)
		return function->address == code && !function->is_ifunc ? function : NULL;
	return symtab_find(module_variables(module), pointer);
}

/*
 * Stores the symbol that a value points to, so that views need no binary. The result differs from
 * `pointer` only in a library that the trace has moved, since another had its addresses before.
 */
static uint64_t name_pointer(const struct thread *thread, uint64_t pointer)
{
	struct process *process = thread->process;
	const struct mapping *mapping =
		mappings_find_owner(process_code_mappings(process->code), pointer);
	char type;
	const struct symbol *pointee =
		mapping ? find_pointee(mapping->module, pointer - mapping->bias, &type) : NULL;

	if (!pointee)
		return pointer;
	struct trace_name *name = g_hash_table_lookup(process->trace_names, pointee);
	uint64_t base = mapping->module->binary->base;

	if (!name) {
		name = g_new0(struct trace_name, 1);
		name->address = writer_add_symbol(
			process->session, writer_module_of(thread, mapping->module),
			mapping->bias + base,
			&(struct writer_symbol){ pointee->name, pointee->address - base,
						 pointee->size, type, .is_pointee = true });
		g_hash_table_insert(process->trace_names, (void *)pointee, name);
	}
	return name->address + (pointer - mapping->bias - pointee->address);
}

static uint64_t name_variable(struct thread *thread, struct module *module,
			      const struct writer_symbol *symbol)
{
	uint64_t bias = 0;

	mappings_bias(process_code_mappings(thread->process->code), module, &bias);
	return writer_add_symbol(thread->process->session, writer_module_of(thread, module),
				 bias + module->binary->base, symbol);
}

static void keep_readings(const struct thread *thread, const struct function *function,
			  struct entry_details *details)
{
	const struct ring_watch *watched = watch_events_now(thread);

	details->watched = g_memdup2(watched, sizeof(*watched));
	details->counters =
		actions_of(function) & ACTION_READ ? g_new(struct counter_reading, 1) : NULL;
	if (details->counters)
		*details->counters = counter_events_now(thread);
}

/* Returns NULL if the call is recorded with no arguments, stack, site or readings. */
static struct entry_details *keep_details(void *context, struct function *function,
					  enum seen_at seen_at)
{
	const struct thread *thread = context;
	const struct function_values *values = function_final_values(function);
	const struct probe *probe = thread->values.probe;
	bool has_arguments = values && values->arguments;
	bool has_stack = (actions_of(function) & ACTION_STACK) && thread->values.time;
	bool has_site = (actions_of(function) & ACTION_CALLSITE) && probe;
	struct value_payload payload;

	if (!has_arguments && !has_stack && !has_site && !(actions_of(function) & ACTION_READ) &&
	    !thread->sink->has_watch_points)
		return NULL;
	bool was_read = hit_values_sees_arguments(thread, seen_at);
	struct call_values arguments =
		has_arguments ? hit_values_encode(thread, values->arguments, was_read,
						  seen_at == SEEN_AT_CALL, name_pointer, &payload)
			      : (struct call_values){ 0 };
	struct entry_details *details = g_malloc(sizeof(*details) + arguments.size);

	keep_readings(thread, function, details);
	details->site =
		has_site ? call_sites_find(thread->sink->call_sites, thread->process->code,
					   shadow_stack_frames(thread->stack), probe, seen_at)
			 : NULL;
	details->arguments = arguments;
	if (has_arguments)
		details->arguments.payload =
			memcpy(details->payload, arguments.payload, arguments.size);
	details->stack =
		has_stack ? sampling_call_stack(thread->sink->sampling,
						(thread->carrier ?: thread)->tid,
						thread->values.time, seen_at == SEEN_AT_ENTRY)
			  : NULL;
	return details;
}

static void free_details(struct entry_details *details)
{
	if (!details)
		return;
	g_clear_pointer(&details->stack, g_array_unref);
	g_free(details->counters);
	g_free(details->watched);
	g_free(details);
}

/* The trace holds a cost only where it is not that of one ordinary hit. */
static void write_cost(struct thread *thread, uint64_t time, uint64_t cost_ns)
{
	uint64_t usual_ns = time == thread->last_call_time ? 0 : thread->sink->usual_hit_ns;
	const struct call_watcher *watcher = thread->sink->watcher;

	thread->last_call_time = time;
	if (watcher && watcher->cost)
		watcher->cost(watcher->context, thread->tid, cost_ns);
	if (cost_ns != usual_ns)
		writer_cost(thread->output, time, cost_ns);
}

static inline void write_bare_entry(struct thread *thread, uint64_t time, struct function *function,
				    unsigned marks, uint64_t cost_ns,
				    const struct entry_details *details)
{
	const struct trace_sink *sink = thread->sink;

	write_cost(thread, time, cost_ns);
	WATCH(sink->watcher, entry, thread->tid, time, function, marks);
	sink->outcome->calls++;
	sink->outcome->new_calls += !(marks & MARK_ENTERED_EARLIER);
	if (marks)
		outcome_count_marks(sink->outcome, function, marks);
	uint64_t address = trace_address(thread, function);

	if (!details)
		return writer_entry(thread->output, time, address, marks);
	struct call_details call = { .values = details->arguments, .site = details->site };

	if (details->stack) {
		call.frames = (const struct stack_frame *)details->stack->data;
		call.frame_count = details->stack->len;
	}
	writer_entry_with(thread->output, time, address, marks, &call);
}

/* A change came before the entry, but views show events only within a call. */
static void write_entry(void *context, uint64_t time, struct function *function, unsigned marks,
			uint64_t cost_ns, const struct entry_details *details)
{
	struct thread *thread = context;
	const struct ring_watch *watched = details ? details->watched : NULL;

	if (G_UNLIKELY(watched) && thread->written_depth)
		watch_events_write(thread, time, watched, name_variable);
	write_bare_entry(thread, time, function, marks, cost_ns, details);
	if (G_UNLIKELY(actions_of(function) & ACTION_READ))
		counter_events_enter(thread, time, function, details ? details->counters : NULL);
	if (G_UNLIKELY(watched) && !thread->written_depth)
		watch_events_write(thread, time, watched, name_variable);
	thread->written_depth++;
}

static void write_exit(void *context, uint64_t time, struct function *function, unsigned marks,
		       uint64_t cost_ns, bool seen_returning)
{
	struct thread *thread = context;
	const struct function_values *values = function_final_values(function);
	struct value_payload payload;

	if (G_UNLIKELY(thread->sink->has_watch_points))
		watch_events_write(thread, time, watch_events_now(thread), name_variable);
	if (G_UNLIKELY(actions_of(function) & ACTION_READ))
		counter_events_exit(thread, time, function, !(marks & MARK_END_UNSEEN));
	thread->written_depth--;
	write_cost(thread, time, cost_ns);
	WATCH(thread->sink->watcher, exit, thread->tid, time, marks);
	if (marks)
		outcome_count_marks(thread->sink->outcome, function, marks);
	/* A call that was unwound, or is still running, has no result. */
	if (!values || !values->result || !(seen_returning || (marks & MARK_END_UNSEEN)))
		return writer_exit(thread->output, time, marks);
	const struct probe *probe = thread->values.probe;
	bool was_read = !(marks & MARK_END_UNSEEN) && probe && probe->sees_result;
	struct call_values result =
		hit_values_encode(thread, values->result, was_read, false, name_pointer, &payload);

	writer_exit_with(thread->output, time, marks, &(struct call_details){ .values = result });
}

static void write_loss(void *context, uint64_t time, uint64_t calls)
{
	struct thread *thread = context;

	thread->sink->outcome->lost_calls += calls;
	writer_lost(thread->output, time, RECORDS_PER_CALL * calls);
}

static void report_slow_call(void *context, const struct function *function, uint64_t start,
			     uint64_t end, uint64_t duration_ns)
{
	const struct thread *thread = context;

	flight_recorder_slow_call(thread->sink->flight, thread->tid, function, start, end,
				  duration_ns);
}

const struct call_sink trace_sink_ops = {
	.entry = write_entry,
	.exit = write_exit,
	.lost = write_loss,
	.test = hit_conditions_test,
	.slow = report_slow_call,
	.keep_details = keep_details,
	.free_details = free_details,
};
