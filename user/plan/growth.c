/* How the plan grows as functions are first reached. */
#include "user/base/containers.h"
#include "user/filter/scope.h"
#include "user/plan/details.h"
#include "user/plan/handlers.h"
#include "user/plan/ifuncs.h"
#include "user/plan/leaves.h"
#include "user/plan/overrides.h"
#include "user/plan/placement.h"
#include "user/plan/whole_program.h"

/*
 * What a function hands to a library may be called beneath it by a path that has no probes. With a
 * depth limit that is worth the entry probes only if no library is looked into.
 */
static void probe_callback_entries(struct plan *plan, struct function *function)
{
	if (!plan->grows_from_roots ||
	    (function->probed_depth != DEPTH_UNLIMITED && !plan->options.filter->no_libcall))
		return;
	ARRAY_FOREACH (const uint64_t, address, function->body->references)
		probe_callback_entry(plan, function->module, *address, function->probed_depth);
}

static bool may_need_growth(const struct plan *plan, const struct function *callee,
			    unsigned depth_left)
{
	unsigned passing_on =
		ACTION_DEPTH | ACTION_HIDE | ACTION_UNPATCH | ACTION_SIZE | ACTION_LOCATION;

	if (callee)
		return (!callee->skip_reason || callee->calls_back) &&
		       plan_depth_beneath(plan, callee, depth_left) > 0;
	return depth_left > 1 || plan->options.filter->min_size ||
	       (selector_actions(plan->selector) & passing_on);
}

/* A library call that is not shown takes no level. */
static unsigned depth_beneath_libcall(const struct plan *plan, const struct function *callee,
				      unsigned depth_left)
{
	if (plan->options.filter->no_libcall && !(callee->rule.actions & ~ACTION_HIDE))
		return depth_left;
	return plan_depth_beneath(plan, callee, depth_left);
}

static void expand_site(struct plan *plan, struct function *function, const struct site *site)
{
	struct function *callee = site_callee(function->module, site);
	bool grows = may_need_growth(plan, callee, function->probed_depth);

	/* No thread will wait for a leaf that the code names. */
	if (callee && callee->import && callee->is_libcall &&
	    !g_str_equal(callee->name, "__stack_chk_fail"))
		plan_overrides_beneath(plan, callee,
				       depth_beneath_libcall(plan, callee, function->probed_depth));
	/* An -N function matters only for what is anchored beneath it, and then it is anchored
	 * itself. */
	if (callee && !grows &&
	    (!is_observed(plan, callee) ||
	     ((callee->rule.actions & ACTION_NOTRACE) &&
	      function->probed_depth != DEPTH_UNLIMITED && !plan->watches_excluded)))
		return;
	struct probe *probe = place_transfer(plan, function, site, true);

	if (probe && grows)
		hold_for_callee(plan, probe, function->probed_depth);
}

void plan_watch_excluded(struct plan *plan)
{
	g_autoptr(GPtrArray) expanded = g_ptr_array_new();

	if (plan->watches_excluded || !(selector_actions(plan->selector) & ACTION_NOTRACE))
		return;
	plan->watches_excluded = true;
	VALUES_FOREACH (const struct module, module, plan->modules) {
		VALUES_FOREACH (struct function, function, module->functions) {
			if (function->probed_depth && function->body)
				g_ptr_array_add(expanded, function);
		}
	}
	POINTERS_FOREACH (struct function, function, expanded) {
		ARRAY_FOREACH (const struct site, site, function->body->sites) {
			const struct function *callee = site_callee(function->module, site);

			if (callee && (callee->rule.actions & ACTION_NOTRACE))
				place_transfer(plan, function, site, true);
		}
	}
}

void plan_expand(struct plan *plan, struct function *function, unsigned depth_left)
{
	if (function->module->is_runtime)
		plan_overrides_beneath(plan, function, depth_left);
	if (function->calls_back && function->skip_reason == SKIP_RUNTIME)
		plan_callbacks_from(plan, function, depth_left);
	if (function->is_deferred)
		plan_deferred_body(plan, function);
	if (depth_left <= function->probed_depth || function->skip_reason ||
	    !function_body(function))
		return;
	function->probed_depth = depth_left;
	function->has_unprobed_calls |= function->body->has_unprobed_sites;
	ARRAY_FOREACH (const struct site, site, function->body->sites) {
		if (site->kind != SITE_LEAVE)
			expand_site(plan, function, site);
	}
	probe_callback_entries(plan, function);
}

static struct probe *place_resume(struct plan *plan, struct memory_map *map, uint64_t address)
{
	uint64_t own;
	struct module *module = memory_map_find(map, address - 1, &own);

	if (!module)
		return NULL;
	struct function *caller = module_function_at(module, own);
	const struct body *body = function_body(caller);
	const struct site *call = body ? body_call_before(body, own + 1) : NULL;

	struct probe *probe = NULL;

	if (call)
		probe = place_probe(plan, caller, resume_point(plan, module, call), ROLE_RESUME);
	/* Inside a named function a return address is code, even with nothing to say what else is.
	 */
	else if (caller->skip_reason == SKIP_NO_FRAME_INFO &&
		 own + 1 < caller->address + caller->size)
		probe = place_probe(plan, caller, point_at(module, own + 1), ROLE_RESUME);
	if (probe && probe->address == point_at(module, own + 1).address)
		read_at_resume(plan, probe, call ? site_callee(module, call) : NULL);
	return probe;
}

struct probe *plan_watch_return(struct plan *plan, struct memory_map *map, uint64_t address)
{
	struct probe *probe = place_resume(plan, map, address);

	if (probe)
		memory_map_return_site(map, address)->probe = probe;
	return probe;
}

void plan_watch_exits(struct plan *plan, struct function *function)
{
	if (!function || function->exits_watched || !function_body(function) ||
	    function->body->has_unprobed_sites)
		return;
	bool complete = true;

	ARRAY_FOREACH (const struct site, site, function->body->sites) {
		const struct probe *placed = g_hash_table_lookup(
			function->module->probes_by_address, KEY(site->at.address));

		/* The return gets a probe anyway, so a call that ended with it can use that. */
		if (site->kind == SITE_CALL && !(placed && placed->ends_with_caller))
			continue;

		struct probe *probe = site->kind == SITE_LEAVE
					      ? place_leave(plan, function, site)
					      : place_transfer(plan, function, site, false);

		if (probe && site->kind == SITE_TAIL)
			probe_set_flags(plan, probe, PROBE_HOLD_EXITS, 0);
		complete &= probe != NULL;
		function->has_muted_exits |= probe && probe->muted;
	}
	function->exits_watched = complete;
	plan->concerns_all_processes = true;
}

static void watch_way_back(struct plan *plan, struct memory_map *map, struct probe *probe,
			   struct callee callee, uint64_t return_address)
{
	struct probe *resume = plan_watch_return(plan, map, return_address);

	read_result(plan, resume, probe->owner);
	read_result(plan, resume, callee.shown);
	if (resume)
		return;
	/* The caller is JIT code, a builtin or the kernel. There may be no end of its addresses. */
	if (probe->roles & ROLE_ENTRY && !probe->owner->import) {
		plan_watch_exits(plan, probe->owner);
		if (probe->owner->exits_watched)
			probe_set_flags(plan, probe, 0, PROBE_HOLD_RETURN);
	} else {
		probe_set_flags(plan, probe, PROBE_HOLD_EXITS, 0);
		plan_watch_exits(plan, callee.actual);
	}
}

/* Until its slot is bound, a call to an IFUNC may reach any version. */
static void expand_versions(struct plan *plan, struct memory_map *map, struct function *import,
			    unsigned depth_left)
{
	struct module *definer = memory_map_definer(map, import);
	const struct ifunc *ifunc =
		definer && !definer->is_runtime ? module_ifunc_named(definer, import->name) : NULL;

	if (!ifunc)
		return;
	ARRAY_FOREACH (const uint64_t, address, ifunc->versions)
		plan_expand(plan, module_function_at(definer, *address), depth_left);
}

static void expand_callee(struct plan *plan, struct memory_map *map, const struct probe *probe,
			  struct callee callee)
{
	/* What a leaf calls in its own library is not shown, and so takes no level. */
	unsigned depth_left =
		probe->leaves_library && callee_is_runtime(callee)
			? probe->spec.depth_left
			: plan_depth_beneath(plan, callee.shown, probe->spec.depth_left);

	if (callee.actual)
		plan_expand(plan, callee.actual, depth_left);
	else if (callee.shown->import)
		expand_versions(plan, map, callee.shown, depth_left);
}

void plan_grow(struct plan *plan, struct memory_map *map, struct probe *probe, uint64_t target,
	       uint64_t return_address)
{
	struct function *owner = probe->owner;
	struct callee callee = { 0 };

	if (target && (probe->roles & (ROLE_SIGACTION | ROLE_LANDING)))
		plan_handler(plan, map, probe, target);
	else if (target && !(probe->roles & ROLE_LONGJMP))
		callee = memory_map_callee(map, owner->module,
					   owner->import ? owner : probe->callee, target);
	if (probe->roles & ROLE_ENTRY)
		plan_expand(plan, owner, owner->depth_on_entry);
	if (probe->spec.flags & PROBE_HOLD_VALUES)
		read_for_callee(plan, probe, callee);
	/* Each step can give this very probe the flag that the next one serves. */
	if (return_address && (probe->spec.flags & PROBE_HOLD_RETURN))
		watch_way_back(plan, map, probe, callee, return_address);
	if (callee.shown && (probe->spec.flags & PROBE_HOLD_CALLEE))
		expand_callee(plan, map, probe, callee);
	if (probe->spec.flags & PROBE_HOLD_EXITS)
		plan_watch_exits(plan, callee.actual);
}

void plan_mute(struct probe *probe)
{
	probe->muted = true;
	if ((probe->roles & ROLE_ENTRY) && probe->owner->last_caller)
		probe->owner->last_caller->has_muted_calls = true;
	probe->owner->has_muted_calls |= probe->roles & (ROLE_CALL | ROLE_TAIL | ROLE_RESUME);
	probe->owner->has_muted_exits |= probe->roles & (ROLE_LEAVE | ROLE_URETPROBE) ||
					 probe->spec.flags & (PROBE_HOLD_EXITS | PROBE_HOLD_RETURN);
}
