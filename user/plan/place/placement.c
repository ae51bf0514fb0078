#include "user/plan/place/placement.h"

#include "user/base/containers.h"
#include "user/plan/model/muting.h"
#include "user/plan/place/uretprobe_safety.h"
#include "user/plan/place/value_reads.h"

/*
 * The kernel steps a return, at four times the cost of other hits. If nothing else follows a call,
 * the probe that sees the owner return does for both.
 */
static bool can_end_with_caller(const struct plan *plan, const struct function *owner,
				const struct site *site, const struct function *callee)
{
	GArray *sites = owner->plan->body->sites;
	const struct site *next = site == ARRAY_LAST(struct site, sites) ? NULL : site + 1;

	return next && next->kind == SITE_LEAVE && next->at.address == site->resume.address &&
	       next->at.fit == FIT_STEPPED && !owner->plan->exits_watched &&
	       !(callee && callee->plan->switches_stacks) && !plan->options.uretprobes &&
	       !owner->module->runtime->has_small_stacks && !wants_results(plan);
}

struct probe *place_transfer(struct plan *plan, struct function *owner, const struct site *site,
			     bool owner_is_timed)
{
	struct function *callee = site_callee(owner->module, site);
	bool comes_back = site_comes_back(owner->module, site);
	bool needs_resume =
		comes_back && !(owner_is_timed && can_end_with_caller(plan, owner, site, callee));
	/* The resume site goes first, so that no call can be seen whose return is not. */
	struct probe *resume =
		needs_resume ? place_probe(plan, owner, resume_point(plan, owner->module, site),
					   ROLE_RESUME)
			     : NULL;
	struct probe *probe = resume || !needs_resume
				      ? place_probe(plan, owner, site->at,
						    site->kind == SITE_CALL ? ROLE_CALL : ROLE_TAIL)
				      : NULL;

	if (!probe) {
		owner->plan->has_unprobed_calls = true;
		return NULL;
	}
	if (!(probe->spec.flags & PROBE_READ_TARGET))
		muting_note_site(probe);
	probe->resume = resume ? resume : probe->resume;
	probe->ends_with_caller = comes_back && !probe->resume;
	probe->callee = callee;
	probe->spec.target = site->operand;
	probe->spec.condition = site->condition;
	probe_set_flags(plan, probe, PROBE_READ_TARGET, 0);
	muting_update(probe);
	muting_update(resume);
	muting_note_served(probe, callee);
	muting_note_served(resume, callee);
	read_at_transfer(plan, probe, site);
	return probe;
}

struct probe *place_leave(struct plan *plan, struct function *owner, const struct site *site)
{
	struct probe *probe = place_probe(plan, owner, site->at, ROLE_LEAVE);

	muting_note_served(probe, owner);
	if (probe && !site->at_is_early)
		read_at_leave(plan, probe);
	return probe;
}

struct probe_point entry_point(struct function *function)
{
	const struct body *body = function->plan->is_deferred ? NULL : function_body(function);
	uint64_t start = function->import ? function->import->stub_jump : function->address;
	struct probe_point exact = !body || wants_arguments(function)
					   ? point_at(function->module, start)
					   : body->entry;

	return exact.address || !body ? exact : body->entry;
}

static struct probe *place_entry(struct plan *plan, struct function *function,
				 struct probe_point point)
{
	const struct import *import = function->import;
	struct probe *probe = place_probe(plan, function, point, ROLE_ENTRY);

	if (!probe)
		return NULL;
	function->plan->has_entry_probe = true;
	muting_note_served(probe, function);
	if (import)
		probe->spec.target =
			(struct operand){ .base = function->module->binary->arch->pc_register,
					  .index = REGISTER_NONE,
					  .in_memory = true,
					  .displacement = import->slot - point.address };
	probe_set_flags(plan, probe, PROBE_READ_RETURN | (import ? PROBE_READ_TARGET : 0), 0);
	if (!function->plan->is_deferred)
		read_at_entry(plan, probe);
	return probe;
}

bool probe_entry(struct plan *plan, struct function *function, enum exit_watch watch)
{
	if (function->plan->has_entry_probe)
		return true;
	struct probe *probe = place_entry(plan, function, entry_point(function));

	if (probe && watch == EXIT_AT_CALLER)
		probe_set_flags(plan, probe, PROBE_HOLD_RETURN, 0);
	if (probe && function->import && plan_depth_beneath(plan, function, 1))
		hold_for_callee(plan, probe, 1);
	return probe;
}

bool probe_callback_entry(struct plan *plan, struct module *module, uint64_t address,
			  unsigned depth_left)
{
	struct function *callback = plan_function_at(module, address);

	if (callback->address != binary_code_address(module->binary, address) || callback->import ||
	    !is_observed(plan, callback))
		return true;
	if (skip_reason_of(callback))
		return !skip_is_gap(skip_reason_of(callback));
	unsigned beneath = plan_depth_beneath(plan, callback, depth_left);

	if (beneath <= callback->plan->depth_on_entry && callback->plan->has_entry_probe)
		return true;
	callback->plan->depth_on_entry = beneath;
	/*
	 * BPF stops waiting at an entry probe once its return address is planned, so plan ahead for
	 * it.
	 */
	if (callback->plan->has_entry_probe || !probe_entry(plan, callback, EXIT_AT_CALLER))
		g_ptr_array_add(plan->unexpanded, callback);
	return callback->plan->has_entry_probe;
}

void place_uretprobe(struct plan *plan, struct function *function)
{
	struct probe_point start = point_at(function->module, function->address);

	if (!uretprobe_suits(function))
		probe_entry(plan, function, EXIT_AT_CALLER);
	if (function->plan->has_entry_probe || !uretprobe_suits(function) ||
	    !place_entry(plan, function, start))
		return;
	struct probe *probe = place_return_probe(plan, function, start);

	if (!probe)
		return;
	function->plan->has_uretprobe = true;
	muting_note_served(probe, function);
	read_at_leave(plan, probe);
}

void plan_watch_excluded(struct plan *plan)
{
	g_autoptr(GPtrArray) expanded = g_ptr_array_new();

	if (plan->watches_excluded || !(selector_actions(plan->selector) & ACTION_NOTRACE))
		return;
	plan->watches_excluded = true;
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		POINTERS_FOREACH (struct function, function, module->plan->functions) {
			if (function->plan->probed_depth && function->plan->body)
				g_ptr_array_add(expanded, function);
		}
	}
	POINTERS_FOREACH (struct function, function, expanded) {
		ARRAY_FOREACH (const struct site, site, function->plan->body->sites) {
			const struct function *callee = site_callee(function->module, site);

			if (callee && (actions_of(callee) & ACTION_NOTRACE))
				place_transfer(plan, function, site, true);
		}
	}
}
