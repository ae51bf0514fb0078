#include "user/plan/hook_probes.h"

#include "user/base/containers.h"

#define MAX_TAIL_CHAIN 3

bool hook_ends_at(const struct event_hook *hook, struct probe *probe)
{
	if (probe)
		g_ptr_array_add(hook->probes, probe);
	return probe;
}

bool hook_begins_at(struct plan *plan, const struct event_hook *hook, struct probe *probe)
{
	enum hook_role role = hook->kind->role;
	bool submits = role == HOOK_POOL_QUEUE_WORK || role == HOOK_POOL_SUBMIT;

	if (!probe)
		return false;
	g_ptr_array_add(hook->probes, probe);
	probe->event_hook = hook;
	probe->spec.values = value_sets_extend(plan->value_sets, probe->spec.values,
					       hook->reads.reads, hook->reads.count);
	probe_set_flags(plan, probe,
			(role == HOOK_CATCH_UP ? PROBE_HOLD_ALWAYS : 0) |
				(submits ? PROBE_READ_STACK : 0),
			0);
	return true;
}

/* A tail callee returns from the same frame, so its returns end the span. */
static bool place_ends(struct plan *plan, const struct event_hook *hook, struct function *function,
		       unsigned chain)
{
	const struct body *body = function_body(function);
	bool placed = false;

	if (!body)
		return false;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		struct function *callee = site_callee(function->module, site);

		/* An indirect jump here is a switch statement. */
		if (site->kind == SITE_CALL || (site->kind == SITE_TAIL && !callee))
			continue;
		if (site->kind == SITE_TAIL && !callee->import && chain < MAX_TAIL_CHAIN &&
		    place_ends(plan, hook, callee, chain + 1))
			placed = true;
		else if (site->kind == SITE_LEAVE || site->condition == CONDITION_ALWAYS)
			placed |= hook_ends_at(
				hook, place_probe(plan, function, site->at, ROLE_EVENT_END));
	}
	return placed;
}

bool hook_at_entry(struct plan *plan, const struct event_hook *hook, struct function *function)
{
	return hook_begins_at(plan, hook,
			      place_probe(plan, function,
					  point_at(function->module, function->address),
					  ROLE_EVENT));
}

bool hook_around(struct plan *plan, const struct event_hook *hook, struct function *function)
{
	/* The ends go first, so that no span can begin whose end is not seen. */
	return place_ends(plan, hook, function, 0) && hook_at_entry(plan, hook, function);
}
