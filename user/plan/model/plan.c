#include "user/plan/model/plan.h"

#include "user/base/containers.h"

struct probe *probe_at(const struct module *module, uint64_t address)
{
	return g_hash_table_lookup(module->plan->probes_by_address, KEY(address));
}

bool plan_has_large_program(const struct plan *plan)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (module->is_program && module_is_large(module))
			return true;
	}
	return false;
}

bool plan_wants_details(const struct plan *plan)
{
	return plan->values || (selector_actions(plan->selector) & (ACTION_STACK | ACTION_READ));
}

void plan_limit_capacity(struct plan *plan, unsigned limit)
{
	plan->capacity = MIN(plan->capacity, limit);
}

void plan_clear_changes(struct plan *plan)
{
	POINTERS_FOREACH (struct probe, probe, plan->changed)
		probe->changed = false;
	g_ptr_array_set_size(plan->changed, 0);
	plan->concerns_all_processes = false;
}
