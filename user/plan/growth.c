#include "user/plan/growth.h"

#include <signal.h>

#include "user/base/containers.h"
#include "user/filter/scope.h"
#include "user/plan/handlers.h"
#include "user/plan/leaves.h"
#include "user/plan/model/muting.h"
#include "user/plan/overrides.h"
#include "user/plan/place/placement.h"
#include "user/plan/place/value_reads.h"
#include "user/plan/whole_program.h"

/*
 * A library may call back the functions whose address it is given, by a path without probes. Under
 * a depth limit they get entry probes only with --no-libcall.
 */
static void probe_callback_entries(struct plan *plan, struct function *function)
{
	if (!plan->grows_from_roots ||
	    (function->plan->probed_depth != DEPTH_UNLIMITED && !plan->options.filter->no_libcall))
		return;
	ARRAY_FOREACH (const uint64_t, address, function->plan->body->references)
		probe_callback_entry(plan, function->module, *address,
				     function->plan->probed_depth);
}

static bool may_need_growth(const struct plan *plan, const struct function *callee,
			    unsigned depth_left)
{
	unsigned passing_on =
		ACTION_DEPTH | ACTION_HIDE | ACTION_UNPATCH | ACTION_SIZE | ACTION_LOCATION;

	if (callee)
		return (!skip_reason_of(callee) || callee->plan->calls_back) &&
		       plan_depth_beneath(plan, callee, depth_left) > 0;
	return depth_left > 1 || plan->options.filter->min_size ||
	       (selector_actions(plan->selector) & passing_on);
}

/* A library call that is not shown takes no level. */
static unsigned depth_beneath_libcall(const struct plan *plan, const struct function *callee,
				      unsigned depth_left)
{
	if (plan->options.filter->no_libcall && !(actions_of(callee) & ~ACTION_HIDE))
		return depth_left;
	return plan_depth_beneath(plan, callee, depth_left);
}

static void expand_site(struct plan *plan, struct function *function, const struct site *site)
{
	struct function *callee = site_callee(function->module, site);
	bool grows = may_need_growth(plan, callee, function->plan->probed_depth);

	/* No thread will wait for a leaf that the code names. */
	if (callee && callee->import && callee->is_libcall &&
	    !g_str_equal(callee->name, "__stack_chk_fail"))
		plan_overrides_beneath(
			plan, callee,
			depth_beneath_libcall(plan, callee, function->plan->probed_depth));
	/* A call to an -N function matters only if an entry probe may fire beneath it. */
	if (callee && !grows &&
	    (!is_observed(plan, callee) ||
	     ((actions_of(callee) & ACTION_NOTRACE) &&
	      function->plan->probed_depth != DEPTH_UNLIMITED && !plan->watches_excluded)))
		return;
	struct probe *probe = place_transfer(plan, function, site, true);

	if (probe && grows)
		hold_for_callee(plan, probe, function->plan->probed_depth);
}

static void expand(struct plan *plan, struct function *function, unsigned depth_left)
{
	if (function->module->is_stdlib)
		plan_overrides_beneath(plan, function, depth_left);
	if (function->plan->calls_back && skip_reason_of(function) == SKIP_RUNTIME)
		plan_callbacks_from(plan, function, depth_left);
	if (function->plan->is_deferred)
		plan_deferred_body(plan, function);
	if (depth_left <= function->plan->probed_depth || skip_reason_of(function) ||
	    !function_body(function))
		return;
	function->plan->probed_depth = depth_left;
	function->plan->has_unprobed_calls |= function->plan->body->has_unprobed_sites;
	ARRAY_FOREACH (const struct site, site, function->plan->body->sites) {
		if (site->kind != SITE_LEAVE)
			expand_site(plan, function, site);
	}
	probe_callback_entries(plan, function);
}

void plan_expand_queued(struct plan *plan)
{
	POINTERS_FOREACH (struct function, callback, plan->unexpanded)
		expand(plan, callback, callback->plan->depth_on_entry);
	g_ptr_array_set_size(plan->unexpanded, 0);
}

void plan_expand(struct plan *plan, struct function *function, unsigned depth_left)
{
	expand(plan, function, depth_left);
	plan_expand_queued(plan);
}

static struct probe *place_resume(struct plan *plan, struct process_code *code, uint64_t address)
{
	uint64_t own;
	struct module *module = process_code_find(code, address - 1, &own);

	if (!module)
		return NULL;
	struct function *caller = plan_function_at(module, own);
	const struct body *body = function_body(caller);
	const struct site *call = body ? body_call_before(body, own + 1) : NULL;

	struct probe *probe = NULL;

	if (call)
		probe = place_probe(plan, caller, resume_point(plan, module, call), ROLE_RESUME);
	/*
	 * Inside a named function a return address is code, even with nothing to say what else is.
	 */
	else if (skip_reason_of(caller) == SKIP_NO_FRAME_INFO &&
		 own + 1 < caller->address + caller->size)
		probe = place_probe(plan, caller, point_at(module, own + 1), ROLE_RESUME);
	if (probe && probe->address == point_at(module, own + 1).address)
		read_at_resume(plan, probe, call ? site_callee(module, call) : NULL);
	return probe;
}

struct probe *plan_watch_return(struct plan *plan, struct process_code *code, uint64_t address)
{
	struct probe *probe = place_resume(plan, code, address);

	if (probe)
		process_code_return_site(code, address)->probe = probe;
	return probe;
}

void plan_watch_exits(struct plan *plan, struct function *function)
{
	if (!function || function->plan->exits_watched || !function_body(function) ||
	    function->plan->body->has_unprobed_sites)
		return;
	bool complete = true;

	ARRAY_FOREACH (const struct site, site, function->plan->body->sites) {
		const struct probe *placed = probe_at(function->module, site->at.address);

		/*
		 * A call that was left to end with its caller can now get its resume site, at no
		 * extra cost.
		 */
		if (site->kind == SITE_CALL && !(placed && placed->ends_with_caller))
			continue;

		struct probe *probe = site->kind == SITE_LEAVE
					      ? place_leave(plan, function, site)
					      : place_transfer(plan, function, site, false);

		if (probe && site->kind == SITE_TAIL)
			probe_set_flags(plan, probe, PROBE_HOLD_EXITS, 0);
		complete &= probe != NULL;
		if (site->kind != SITE_CALL)
			muting_note_served(probe, function);
		muting_update(probe);
	}
	function->plan->exits_watched = complete;
	plan->concerns_all_processes = true;
}

bool plan_end_by_own_returns(struct plan *plan, struct function *function)
{
	if (function->import || !function->plan->has_entry_probe || function->plan->has_uretprobe)
		return false;
	plan_watch_exits(plan, function);
	if (!function->plan->exits_watched)
		return false;
	POINTERS_FOREACH (struct probe, probe, function->muting->boundaries) {
		if (probe->owner == function && (probe->roles & ROLE_ENTRY))
			probe_set_flags(plan, probe, 0, PROBE_HOLD_RETURN);
	}
	return function->muting->ends_by_itself = true;
}

bool plan_avoid_muted_exit(struct plan *plan, const struct probe *entry, const struct probe *resume)
{
	return resume && resume->mutings && (entry->roles & ROLE_ENTRY) && !entry->mutings &&
	       rank_of(entry->owner) && !entry->owner->muting->ends_by_itself &&
	       plan_end_by_own_returns(plan, entry->owner);
}

static void watch_way_back(struct plan *plan, struct process_code *code, struct probe *probe,
			   struct callee callee, uint64_t return_address)
{
	struct probe *resume = plan_watch_return(plan, code, return_address);

	read_result(plan, resume, probe->owner);
	read_result(plan, resume, callee.shown);
	if (probe->roles & ROLE_ENTRY)
		muting_note_served(resume, probe->owner);
	plan_avoid_muted_exit(plan, probe, resume);
	if (resume)
		return;
	/*
	 * The caller is JIT code, a builtin or the kernel, which can have any number of return
	 * addresses.
	 */
	if (probe->roles & ROLE_ENTRY && !probe->owner->import) {
		plan_watch_exits(plan, probe->owner);
		if (probe->owner->plan->exits_watched)
			probe_set_flags(plan, probe, 0, PROBE_HOLD_RETURN);
	} else {
		probe_set_flags(plan, probe, PROBE_HOLD_EXITS, 0);
		plan_watch_exits(plan, callee.actual);
	}
}

/* Until its slot is bound, a call to an IFUNC may reach any version. */
static void expand_versions(struct plan *plan, struct process_code *code, struct function *import,
			    unsigned depth_left)
{
	struct module *definer = process_code_definer(code, import);
	const struct ifunc *ifunc = definer && !definer->is_stdlib
					    ? ifuncs_named(module_ifuncs(definer), import->name)
					    : NULL;

	if (!ifunc)
		return;
	ARRAY_FOREACH (const uint64_t, address, ifunc->versions)
		plan_expand(plan, plan_function_at(definer, *address), depth_left);
}

static void expand_callee(struct plan *plan, struct process_code *code, const struct probe *probe,
			  struct callee callee)
{
	/* What a leaf calls in its own library is not shown, and so takes no level. */
	unsigned depth_left =
		probe->leaves_library && callee_is_stdlib(callee)
			? probe->spec.depth_left
			: plan_depth_beneath(plan, callee.shown, probe->spec.depth_left);

	if (callee.actual)
		plan_expand(plan, callee.actual, depth_left);
	else if (callee.shown->import)
		expand_versions(plan, code, callee.shown, depth_left);
}

void plan_signal_handler(struct plan *plan, struct process_code *code, uint64_t address)
{
	uint64_t own;
	struct module *module =
		address == (uintptr_t)SIG_IGN ? NULL : process_code_find(code, address, &own);

	if (!module || module->is_stdlib)
		return;
	plan_function_at(module, own)->plan->handles_signals = true;
	probe_callback_entry(plan, module, own, signal_handler_depth(plan));
	plan_expand_queued(plan);
}

bool plan_handler(struct plan *plan, struct process_code *code, const struct probe *hook,
		  uint64_t address)
{
	unsigned before = plan->changed->len;
	uint64_t own;
	struct module *module;

	if (hook->roles & ROLE_SIGACTION) {
		plan_signal_handler(plan, code, address);
	} else if ((module = process_code_find(code, address, &own))) {
		struct function *function = plan_function_at(module, own);

		/* Frames end here as they do where a longjmp arrives. */
		if (own != function->address)
			place_probe(plan, function, point_at(module, own), ROLE_SETJMP);
	}
	return plan->changed->len > before;
}

void plan_grow(struct plan *plan, struct process_code *code, struct probe *probe, uint64_t target,
	       uint64_t return_address)
{
	struct function *owner = probe->owner;
	struct callee callee = { 0 };

	if (target && (probe->roles & (ROLE_SIGACTION | ROLE_LANDING)))
		plan_handler(plan, code, probe, target);
	else if (target && !(probe->roles & ROLE_LONGJMP))
		callee = process_code_callee(code, owner->module,
					     owner->import ? owner : probe->callee, target);
	if (probe->roles & ROLE_ENTRY)
		plan_expand(plan, owner, owner->plan->depth_on_entry);
	if (probe->spec.flags & PROBE_HOLD_VALUES)
		read_for_callee(plan, probe, callee);
	/* Each step below can set the flag that the next one tests. */
	if (return_address && (probe->spec.flags & PROBE_HOLD_RETURN))
		watch_way_back(plan, code, probe, callee, return_address);
	if (callee.shown && (probe->spec.flags & PROBE_HOLD_CALLEE))
		expand_callee(plan, code, probe, callee);
	if (probe->spec.flags & PROBE_HOLD_EXITS)
		plan_watch_exits(plan, callee.actual);
}
