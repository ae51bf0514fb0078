#include "user/plan/scheduler_hooks.h"

#include "user/base/containers.h"
#include "user/plan/place/placement.h"

static struct probe_point point_of_hook(struct function *function,
					const struct scheduler_hook *hook)
{
	const struct body *body = function_body(function);

	if (!body)
		return (struct probe_point){ 0 };
	if (!hook->callee)
		return body->entry;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		const struct function *callee = site_callee(function->module, site);

		if (callee && g_str_has_prefix(callee->name, hook->callee))
			return site->at;
	}
	return (struct probe_point){ 0 };
}

/* Returns whether it is in place. */
static bool place_hook(struct plan *plan, struct module *module, const struct scheduler_hook *hook)
{
	struct probe *probe = NULL;

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (probe || !g_str_equal(symbol->name, hook->function))
			continue;
		struct function *function = plan_function_at(module, symbol->address);

		probe = place_probe(plan, function, point_of_hook(function, hook), ROLE_SCHEDULER);
	}
	if (!probe)
		return false;
	probe->change = hook->change;
	probe->spec.current_goroutine = module->goroutines.layout.current;
	if (hook->change != GOROUTINE_ENDS)
		g_ptr_array_add(plan->scheduler_probes, probe);
	return true;
}

void plan_scheduler_hooks(struct plan *plan, struct module *module)
{
	const struct filter_options *filter = plan->options.filter;
	bool wants_switches = !filter->no_event && !filter->no_sched;

	if (!module->goroutines.layout.id)
		return;
	for (const struct scheduler_hook *hook = module->runtime->scheduler_hooks; hook->function;
	     hook++) {
		/* A wait whose end is not seen would last until the goroutine's next hit. */
		if ((wants_switches || hook->change == GOROUTINE_ENDS) &&
		    !place_hook(plan, module, hook) && hook->change == GOROUTINE_RUNS)
			wants_switches = false;
	}
}

bool plan_watches_scheduler(const struct plan *plan)
{
	POINTERS_FOREACH (const struct probe, probe, plan->scheduler_probes) {
		if (probe->muted)
			return false;
	}
	return plan->scheduler_probes->len;
}
