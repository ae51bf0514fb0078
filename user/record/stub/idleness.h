/* Tells which of a module's functions no thread of a process can be running. */
#pragma once

#include "user/record/stub/state.h"

struct idleness {
	const struct stub_source *stubs;
	const struct stubbed_process *stubbed;
	const struct patched_module *module;
	GPtrArray *gates; /* the entry probes that keep functions idle; NULL while there are none */
	GArray *stack_code; /* the module's addresses on the held thread's stack; NULL until needed
			     */
	bool relies_on_wait;
	bool has_run; /* the function that was last asked about may have */
};

void idleness_clear(struct idleness *idleness);
/* Whether a thread of the process is held, and has not gone on. */
bool process_is_held(const struct stub_source *stubs, const struct process *process);

/* These take a struct idleness, for struct patch_timing and struct idle_writer. */
bool idleness_of_function(void *context, const struct function *function);
bool idleness_was_interrupted(void *context, uint64_t start, uint64_t end);
bool idleness_lasts(void *context);
