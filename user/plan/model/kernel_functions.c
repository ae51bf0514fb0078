#include "user/plan/model/kernel_functions.h"

#include "user/base/containers.h"
#include "user/values/syscalls/table.h"

/* A made-up size, large enough that -Z does not hide them. */
#define FUNCTION_BYTES 4096

static struct function *add_function(struct module *module, unsigned id, const char *name)
{
	struct selector *selector = plan_of(module)->selector;
	struct function *function = plan_meet_function(
		module_add_stand_in(module, (uint64_t)id * FUNCTION_BYTES, FUNCTION_BYTES, name));
	struct candidate candidate = { .symbol = function->name, .module = module->path };

	function->plan->skip_reason = SKIP_KERNEL;
	selector_match(selector, &candidate, &function->selection->rule);
	selector_match_location(selector, NULL, &function->selection->rule);
	if (actions_of(function) & ACTION_UNPATCH)
		function->selection->rule.actions |= ACTION_HIDE;
	return function;
}

static bool have_all_roots(const struct selector *selector)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(selector, i)); i++) {
		if ((pattern->actions & ACTION_FILTER) &&
		    !(pattern->matched && (pattern->is_name || pattern->module)))
			return false;
	}
	return selector_actions(selector) & ACTION_FILTER;
}

struct kernel_functions *kernel_functions_new(struct module *module)
{
	struct kernel_functions *kernel = g_new0(struct kernel_functions, 1);
	struct function *other = add_function(module, OTHER_SYSCALL, "sys_unknown");

	kernel->module = module;
	for (unsigned id = 0; id < SYSCALL_IDS; id++) {
		const char *name = syscall_by_number(id).name;
		g_autofree char *prefixed = g_strconcat("sys_", name, NULL);

		kernel->by_id[id] = name ? add_function(module, id, prefixed) : other;
	}
	kernel->by_id[PAGE_FAULT_ID] = add_function(module, PAGE_FAULT_ID, "page_fault");
	kernel->has_all_roots = have_all_roots(plan_of(module)->selector);
	return kernel;
}

unsigned kernel_function_id(const struct function *function)
{
	return function->address / FUNCTION_BYTES;
}

/* A program may have a sys_read of its own. */
bool kernel_functions_are_only_roots(const struct plan *plan)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		POINTERS_FOREACH (const struct function, function, module->plan->functions) {
			if (actions_of(function) & ACTION_FILTER)
				return false;
		}
	}
	return plan->kernel->has_all_roots;
}

void kernel_function_set_values(struct function *function, const struct function_values *values)
{
	function->plan->values = values;
}
