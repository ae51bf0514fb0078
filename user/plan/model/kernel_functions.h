/* The functions that stand for system calls and page faults under -k. No probe is placed for them.
 */
#pragma once

#include "schema/kernel_calls.h"
#include "user/plan/model/function_plan.h"

/* The ids are those of the system calls, and then this. */
#define PAGE_FAULT_ID SYSCALL_IDS
#define KERNEL_FUNCTION_IDS (PAGE_FAULT_ID + 1)

struct kernel_functions {
	struct module *module;
	/* A number without a name has the function of OTHER_SYSCALL. */
	struct function *by_id[KERNEL_FUNCTION_IDS];
	bool has_all_roots; /* there is an -F, and each one names some of these functions */
};

/*
 * Fills `module`, a stand-in, and matches the patterns, which must not have met any other function
 * yet. The result is for g_free().
 */
struct kernel_functions *kernel_functions_new(struct module *module);
unsigned kernel_function_id(const struct function *function);
/* Whether only the calls of those that -F names can be shown. */
bool kernel_functions_are_only_roots(const struct plan *plan);
/* `values` must outlive the recording of its calls. */
void kernel_function_set_values(struct function *function, const struct function_values *values);
