#include "user/record/readings/watch_events.h"

#include <string.h>

#include "user/plan/model/watched.h"

struct thread_watch {
	struct ring_watch latest;
	unsigned shown_cpu; /* from 1 */
};

/* A process has an array of these, once its first call has given the values to start from. */
struct shown_variable {
	uint64_t value;
	uint64_t read_until;	/* a reading that began before this may be of an earlier value */
	uint64_t trace_address; /* 0 before its first event */
};

static const struct watch_points *points_of(const struct thread *thread)
{
	return &thread->process->tasks->plan->options.watch;
}

static struct thread_watch *watch_of(struct thread *thread)
{
	if (!thread->watch)
		thread->watch = g_new0(struct thread_watch, 1);
	return thread->watch;
}

void watch_events_add(struct thread *thread, const struct ring_watch *record)
{
	memcpy(&watch_of(thread)->latest, record,
	       offsetof(struct ring_watch, values) +
		       points_of(thread)->variable_count * sizeof(*record->values));
}

/* A page that the process has not touched yet holds what the file does. */
static void begin_watching(struct process *process, const struct ring_watch *reading,
			   unsigned count)
{
	const struct mapping *program = process_program_mapping(process);

	if (!program)
		return;
	process->watched = g_new0(struct shown_variable, count);
	for (unsigned i = 0; i < count; i++) {
		const struct variable *variable = watched_variable(program->module, i);

		process->watched[i].value =
			reading->readable >> i & 1
				? reading->values[i]
				: binary_number_at(program->module->binary, variable->address,
						   variable->size);
	}
}

const struct ring_watch *watch_events_now(const struct thread *thread)
{
	const struct thread_watch *watch = (thread->carrier ?: thread)->watch;
	unsigned count = points_of(thread)->variable_count;

	if (!watch || !thread->values.probe ||
	    watch->latest.capture.head.time != thread->values.time)
		return NULL;
	if (count && !thread->process->watched)
		begin_watching(thread->process, &watch->latest, count);
	return &watch->latest;
}

static void write_variable(struct thread *thread, uint64_t time, unsigned index,
			   symbol_namer *name_symbol)
{
	struct shown_variable *shown = &thread->process->watched[index];
	const struct mapping *program = process_program_mapping(thread->process);
	const struct variable *variable = program ? watched_variable(program->module, index) : NULL;
	uint8_t payload[sizeof(uintptr_t) + sizeof(shown->value)];

	if (!variable)
		return;
	if (!shown->trace_address)
		shown->trace_address = name_symbol(
			thread, program->module,
			&(struct writer_symbol){ .name = points_of(thread)->variables[index],
						 .offset = variable->address -
							   program->module->binary->base,
						 .size = variable->size,
						 .type = SYMBOL_TYPE_DATA });
	memcpy(payload, &(uintptr_t){ shown->trace_address }, sizeof(uintptr_t));
	memcpy(payload + sizeof(uintptr_t), &shown->value, variable->size);
	writer_builtin_event(thread->output, time, EVENT_ID_WATCH_VARIABLE, payload,
			     sizeof(uintptr_t) + variable->size);
}

void watch_events_write(struct thread *thread, uint64_t time, const struct ring_watch *reading,
			symbol_namer *name_symbol)
{
	if (!reading)
		return;
	const struct watch_points *points = points_of(thread);
	const struct ring_head *head = &reading->capture.head;
	uint32_t cpu = head->cpu;

	if (points->cpu && watch_of(thread)->shown_cpu != cpu + 1) {
		thread->watch->shown_cpu = cpu + 1;
		writer_builtin_event(thread->output, time, EVENT_ID_WATCH_CPU, &cpu, sizeof(cpu));
	}
	for (unsigned i = 0; thread->process->watched && i < points->variable_count; i++) {
		struct shown_variable *shown = &thread->process->watched[i];

		if (!(reading->readable >> i & 1) || reading->values[i] == shown->value ||
		    head->time < shown->read_until)
			continue;
		shown->value = reading->values[i];
		shown->read_until = head->time + reading->capture.ns;
		write_variable(thread, time, i, name_symbol);
	}
}
