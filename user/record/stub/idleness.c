#include "user/record/stub/idleness.h"

#include <tracer.skel.h>

#include "user/plan/model/function_plan.h"

/* A signal handler uses less of the stack than this. */
#define SEARCHED_STACK_BYTES (128 << 10)

void idleness_clear(struct idleness *idleness)
{
	g_clear_pointer(&idleness->gates, g_ptr_array_unref);
	g_clear_pointer(&idleness->stack_code, g_array_unref);
}

bool process_is_held(const struct stub_source *stubs, const struct process *process)
{
	return stubs->held.pid == process->pid &&
	       !(wait_flags(stubs->source.waits, stubs->held.ticket) &
		 (WAIT_ANSWERED | WAIT_EXPIRED));
}

static bool was_passed(const struct idleness *idleness, const struct probe *gate)
{
	return __atomic_load_n(
		&idleness->stubs->source.waits->board->passed[gate->id % PASSED_SLOTS],
		__ATOMIC_SEQ_CST);
}

/* Every thread waits at the entry of a deferred function, until the rest of it has its probes. */
static bool is_behind_gate(struct idleness *idleness, const struct function *function)
{
	const struct patched_module *module = idleness->module;
	struct probe *gate = module->was_idle && function->plan->body_number > module->bodies_seen
				     ? probe_at(function->module, function->address)
				     : NULL;

	if (!gate || gate->muted || was_passed(idleness, gate))
		return false;
	idleness->gates = idleness->gates ?: g_ptr_array_new();
	g_ptr_array_add(idleness->gates, gate);
	return true;
}

bool idleness_of_function(void *context, const struct function *function)
{
	struct idleness *idleness = context;
	const struct stub_source *stubs = idleness->stubs;
	const struct process *process = idleness->stubbed->process;
	bool is_just_loaded = idleness->module->is_new && stubs->held.is_loading;
	bool is_alone = process->thread_count == 1 && idleness->stubbed->space->processes == 1 &&
			!stubs->source.bpf->bss->lost_task_records;

	idleness->has_run = false;
	if (is_behind_gate(idleness, function))
		return true;
	if (!(is_just_loaded || is_alone) || !process_is_held(stubs, process))
		return false;
	idleness->has_run = !is_just_loaded && stubs->held.stack_pointer;
	return idleness->relies_on_wait = true;
}

static GArray *read_stack_code(const struct idleness *idleness)
{
	const struct patched_module *module = idleness->module;
	g_autofree uint64_t *words = g_malloc(SEARCHED_STACK_BYTES);
	ssize_t size = pread(idleness->stubbed->space->memory_fd, words, SEARCHED_STACK_BYTES,
			     idleness->stubs->held.stack_pointer & -sizeof(*words));
	GArray *addresses = ARRAY_NEW(uint64_t);

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*words); i++) {
		uint64_t address = words[i] - module->bias;

		if (address - module->code.taken.start < module->code.taken.size)
			g_array_append_val(addresses, address);
	}
	return addresses;
}

/* The kernel keeps the interrupted pc on the stack, above the handler's frames. */
bool idleness_was_interrupted(void *context, uint64_t start, uint64_t end)
{
	struct idleness *idleness = context;

	if (!idleness->has_run)
		return false;
	idleness->stack_code = idleness->stack_code ?: read_stack_code(idleness);
	ARRAY_FOREACH (const uint64_t, address, idleness->stack_code) {
		if (*address >= start && *address < end)
			return true;
	}
	return false;
}

bool idleness_lasts(void *context)
{
	const struct idleness *idleness = context;

	for (unsigned i = 0; idleness->gates && i < idleness->gates->len; i++) {
		if (was_passed(idleness, idleness->gates->pdata[i]))
			return false;
	}
	return !idleness->relies_on_wait ||
	       process_is_held(idleness->stubs, idleness->stubbed->process);
}
