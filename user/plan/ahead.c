#include "user/plan/ahead.h"

#include "user/base/containers.h"
#include "user/plan/growth.h"
#include "user/plan/model/muting.h"
#include "user/plan/sites/body.h"

#define MAX_KNOWN_CALLERS 500
/* A function with more bytes than this for each probe of the budget is not decoded ahead. */
#define BYTES_PER_PROBE 32

void plan_grow_ahead(struct plan *plan, struct process_code *code, unsigned budget)
{
	/* Most of the room is kept for what is really called. */
	size_t limit = (size_t)plan->probes->len + MIN(budget, plan->capacity / 8);

	/*
	 * A second path to a function can raise its depth, so probes that were passed need another
	 * look.
	 */
	for (bool grew = true; grew;) {
		grew = false;
		POINTERS_FOREACH (struct probe, probe, plan->probes) {
			if (plan->probes->len >= limit)
				return;
			if (probe->owner->plan->is_deferred)
				plan_expand(plan, probe->owner, probe->owner->plan->depth_on_entry);
			if (!probe->callee || !(probe->spec.flags & PROBE_HOLD_CALLEE))
				continue;
			struct callee callee =
				process_code_callee(code, probe->owner->module, probe->callee, 0);
			unsigned before = callee.actual ? callee.actual->plan->probed_depth : 0;

			if (callee.actual)
				plan_expand(plan, callee.actual,
					    plan_depth_beneath(plan, callee.shown,
							       probe->spec.depth_left));
			grew |= callee.actual && callee.actual->plan->probed_depth != before;
		}
	}
}

void plan_grow_beneath_changes(struct plan *plan, unsigned budget)
{
	size_t limit = MIN((size_t)plan->probes->len + budget, plan->capacity / 8);

	/* The list grows meanwhile, so the nearest callees come first. */
	POINTERS_FOREACH (const struct probe, probe, plan->changed) {
		struct function *callee = probe->callee;

		if (plan->probes->len >= limit)
			return;
		if (!callee || callee->import || skip_reason_of(callee) ||
		    !(probe->spec.flags & PROBE_HOLD_CALLEE) ||
		    callee->size > budget * BYTES_PER_PROBE || !function_body(callee))
			continue;
		/* Each call has a resume site too. */
		if (plan->probes->len + 2 * callee->plan->body->sites->len <= limit)
			plan_expand(plan, callee,
				    plan_depth_beneath(plan, callee, probe->spec.depth_left));
	}
}

struct caller_search {
	struct plan *plan;
	struct process_code *code;
	GHashTable *entries; /* probes, by their function's address */
	uint64_t bias;
	size_t probe_limit;
	void (*watched)(void *context, const struct probe *entry, uint64_t return_address);
	void *context;
};

static void watch_caller(void *context, uint64_t return_address, uint64_t target)
{
	const struct caller_search *search = context;
	const struct probe *entry = g_hash_table_lookup(search->entries, KEY(target));
	struct module *module = entry ? entry->owner->module : NULL;

	/* These bytes only look like a call until the function around them has been decoded. */
	if (!entry || search->plan->probes->len >= search->probe_limit ||
	    !frames_range_at(module_frames(module), return_address - 1))
		return;
	const struct probe *resume =
		plan_watch_return(search->plan, search->code, search->bias + return_address);

	muting_note_served(resume, entry->owner);
	if (resume)
		search->watched(search->context, entry, search->bias + return_address);
}

void plan_watch_known_callers(struct plan *plan, struct process_code *code,
			      void (*watched)(void *, const struct probe *, uint64_t),
			      void *context)
{
	struct caller_search search = { plan, code,
					.probe_limit = plan->probes->len + MAX_KNOWN_CALLERS,
					.watched = watched, .context = context };

	POINTERS_FOREACH (struct module, module, plan->modules) {
		g_autoptr(GHashTable) entries = search.entries = table_new(NULL);
		const struct binary *binary = module->binary;

		POINTERS_FOREACH (struct probe, probe, module->plan->probes) {
			if ((probe->roles & ROLE_ENTRY) &&
			    (probe->spec.flags & PROBE_HOLD_RETURN) &&
			    probe->owner->address != module->main &&
			    !probe->owner->plan->handles_signals)
				g_hash_table_insert(entries, KEY(probe->owner->address), probe);
		}
		if (!g_hash_table_size(entries) ||
		    !mappings_bias(process_code_mappings(code), module, &search.bias))
			continue;
		ARRAY_FOREACH (const struct segment, segment, binary->segments) {
			if (segment->executable && segment->size)
				binary->arch->guess_calls(
					binary_bytes(binary, segment->address, segment->size),
					segment->size, segment->address, watch_caller, &search);
		}
	}
}

bool plan_covers_callee(const struct plan *plan, const struct probe *probe, struct callee callee)
{
	const struct function *actual = callee.actual;

	if (!actual || (skip_reason_of(actual) && !actual->plan->calls_back))
		return actual;
	return (skip_reason_of(actual) ? actual->plan->callback_depth
				       : actual->plan->probed_depth) >=
	       plan_depth_beneath(plan, callee.shown, probe->spec.depth_left);
}
