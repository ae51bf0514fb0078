#include "user/plan/event_probes.h"

#include "user/base/containers.h"
#include "user/events/events.h"
#include "user/plan/place/placement.h"

#define MAX_TAIL_CHAIN 3

/* A tail callee returns from the same frame, so its returns end the span. */
static bool place_ends(struct plan *plan, struct function *function, unsigned chain)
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
		    place_ends(plan, callee, chain + 1))
			placed = true;
		else if (site->kind == SITE_LEAVE || site->condition == CONDITION_ALWAYS)
			placed |= place_probe(plan, function, site->at, ROLE_EVENT_END) != NULL;
	}
	return placed;
}

/* The kernel refuses two probes on one instruction unless they name the same semaphore. */
static void reserve_usdt_places(struct plan *plan, struct binary *binary)
{
	const GPtrArray *events = events_find_usdt(plan->events, binary);

	POINTERS_FOREACH (const struct usdt_event, event, events) {
		ARRAY_FOREACH (const struct usdt_note, note, event->notes)
			g_hash_table_add(binary->reserved, KEY(note->address));
	}
}

void plan_events(struct plan *plan, struct module *module)
{
	g_autoptr(GPtrArray) hooks =
		events_find_hooks(plan->events, module->binary, module->symtab);

	reserve_usdt_places(plan, module->binary);
	POINTERS_FOREACH (const struct event_hook, hook, hooks) {
		struct function *function = plan_function_at(module, hook->address);

		/* The ends go first, so that no span can begin whose end is not seen. */
		if (hook->kind->role == HOOK_SPAN && !place_ends(plan, function, 0))
			continue;
		struct probe *probe =
			place_probe(plan, function, point_at(module, hook->address), ROLE_EVENT);

		if (!probe)
			continue;
		probe->event_hook = hook;
		probe->spec.values = value_sets_extend(plan->value_sets, probe->spec.values,
						       hook->reads.reads, hook->reads.count);
		probe_set_flags(plan, probe,
				hook->kind->role == HOOK_CATCH_UP ? PROBE_HOLD_ALWAYS : 0, 0);
	}
}
