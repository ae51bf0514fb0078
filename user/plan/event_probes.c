#include "user/plan/event_probes.h"

#include "user/base/containers.h"
#include "user/plan/node_probes.h"

/* The kernel refuses two probes on one instruction unless they name the same semaphore. */
static void reserve_usdt_places(struct plan *plan, struct binary *binary)
{
	const GPtrArray *events = events_find_usdt(plan->events, binary);

	POINTERS_FOREACH (const struct usdt_event, event, events) {
		ARRAY_FOREACH (const struct usdt_note, note, event->notes)
			g_hash_table_add(binary->reserved = binary->reserved ?: table_new(NULL),
					 KEY(note->address));
	}
}

void plan_events(struct plan *plan, struct module *module)
{
	g_autoptr(GPtrArray) hooks =
		events_find_hooks(plan->events, module->binary, module->symtab);

	events_expect_spans(plan->events, plan->selector);
	reserve_usdt_places(plan, module->binary);
	POINTERS_FOREACH (const struct event_hook, hook, hooks) {
		struct function *function = plan_function_at(module, hook->address);

		switch (hook->kind->role) {
		case HOOK_SPAN:
			hook_around(plan, hook, function);
			break;
		case HOOK_SCOPE_OPEN:
		case HOOK_SCOPE_CALL:
			break;
		case HOOK_SCOPE_CLOSE:
			plan_callbacks(plan, hooks, hook, function);
			break;
		case HOOK_JOB_QUEUE:
			plan_jobs(plan, hook, function);
			break;
		case HOOK_POOL_QUEUE_WORK:
			plan_pool(plan, hook, function);
			break;
		default:
			hook_at_entry(plan, hook, function);
		}
	}
}
