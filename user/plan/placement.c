#include "user/plan/placement.h"

#include "user/base/containers.h"
#include "user/filter/scope.h"
#include "user/plan/details.h"
#include "user/plan/uretprobe_safety.h"

#define TRIGGER_ACTIONS                                                              \
	(ACTION_FILTER | ACTION_NOTRACE | ACTION_DEPTH | ACTION_TIME | ACTION_SIZE | \
	 ACTION_TRACE_ON | ACTION_TRACE_OFF | ACTION_FINISH)

static void note_change(struct plan *plan, struct probe *probe)
{
	if (!probe->changed)
		g_ptr_array_add(plan->changed, probe);
	probe->changed = true;
}

static struct probe *new_probe(struct plan *plan, struct function *owner, struct probe_point point,
			       struct frame_rule rule)
{
	plan->full |= plan->probes->len == plan->capacity;
	if (plan->full)
		return NULL;
	struct probe *probe = g_new(struct probe, 1);

	*probe = (struct probe){
		.spec = { .frame = rule.operand,
			  .frame_addend = rule.addend,
			  .condition = CONDITION_ALWAYS },
		.address = point.address,
		.owner = owner,
		.id = plan->probes->len,
		.stepped = point.fit == FIT_STEPPED,
	};
	g_ptr_array_add(plan->probes, probe);
	g_ptr_array_add(owner->module->probes, probe);
	return probe;
}

static bool find_frame_rule(struct function *owner, uint64_t address, enum probe_role role,
			    struct frame_rule *rule)
{
	struct module *module = owner->module;

	*rule = frame_rule_at_entry(module->binary->arch);
	if (address == owner->address || owner->import)
		return true;
	if (owner->skip_reason != SKIP_NO_FRAME_INFO)
		return frames_rule_at(module_frames(module), address, rule);
	/* All that a return address proves is that the frames up to the stack pointer have ended.
	 */
	rule->operand.displacement = 1;
	return role == ROLE_RESUME;
}

struct probe *place_probe(struct plan *plan, struct function *owner, struct probe_point point,
			  enum probe_role role)
{
	struct probe *probe =
		g_hash_table_lookup(owner->module->probes_by_address, KEY(point.address));
	struct frame_rule rule;

	if (!probe) {
		if (!point.address || owner->skip_reason == SKIP_BUILTIN ||
		    owner->module->binary->refuses_probes ||
		    !find_frame_rule(owner, point.address, role, &rule))
			return NULL;
		probe = new_probe(plan, owner, point, rule);
		if (!probe)
			return NULL;
		g_hash_table_insert(owner->module->probes_by_address, KEY(point.address), probe);
	}
	if (!(probe->roles & role))
		note_change(plan, probe);
	probe->roles |= role;
	return probe;
}

void probe_set_flags(struct plan *plan, struct probe *probe, unsigned set, unsigned cleared)
{
	probe->spec.flags = (probe->spec.flags | set) & ~cleared;
	note_change(plan, probe);
}

/*
 * The kernel steps a return, at four times the cost of other hits. If nothing else follows a call,
 * the probe that sees the owner return does for both.
 */
static bool can_end_with_caller(const struct plan *plan, const struct function *owner,
				const struct site *site, const struct function *callee)
{
	GArray *sites = owner->body->sites;
	const struct site *next = site == ARRAY_LAST(struct site, sites) ? NULL : site + 1;

	return next && next->kind == SITE_LEAVE && next->at.address == site->resume.address &&
	       next->at.fit == FIT_STEPPED && !owner->exits_watched &&
	       !(callee && callee->switches_stacks) && !plan->options.uretprobes &&
	       !owner->module->is_go && !values_want_results(plan->module_options.values);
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
		owner->has_unprobed_calls = true;
		return NULL;
	}
	probe->resume = resume ? resume : probe->resume;
	probe->ends_with_caller = comes_back && !probe->resume;
	probe->callee = callee;
	probe->spec.target = site->operand;
	probe->spec.condition = site->condition;
	probe_set_flags(plan, probe, PROBE_READ_TARGET, 0);
	owner->has_muted_calls |= probe->muted || (resume && resume->muted);
	read_at_transfer(plan, probe, site);
	return probe;
}

struct probe *place_leave(struct plan *plan, struct function *owner, const struct site *site)
{
	struct probe *probe = place_probe(plan, owner, site->at, ROLE_LEAVE);

	if (probe && !site->at_is_early)
		read_at_leave(plan, probe);
	return probe;
}

void hold_for_callee(struct plan *plan, struct probe *probe, unsigned depth_left)
{
	probe->spec.depth_left = MAX(probe->spec.depth_left, MIN(depth_left, UINT16_MAX));
	probe_set_flags(plan, probe, PROBE_HOLD_CALLEE, 0);
}

struct probe_point entry_point(struct function *function)
{
	const struct body *body = function->is_deferred ? NULL : function_body(function);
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
	function->has_entry_probe = true;
	if (import)
		probe->spec.target =
			(struct operand){ .base = function->module->binary->arch->pc_register,
					  .index = REGISTER_NONE,
					  .in_memory = true,
					  .displacement = import->slot - point.address };
	probe_set_flags(plan, probe, PROBE_READ_RETURN | (import ? PROBE_READ_TARGET : 0), 0);
	read_at_entry(plan, probe);
	return probe;
}

bool probe_entry(struct plan *plan, struct function *function, enum exit_watch watch)
{
	if (function->has_entry_probe)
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
	struct function *callback = module_function_at(module, address);

	if (callback->address != binary_code_address(module->binary, address) || callback->import ||
	    !is_observed(plan, callback))
		return true;
	if (callback->skip_reason)
		return !skip_is_gap(callback->skip_reason);
	unsigned beneath = plan_depth_beneath(plan, callback, depth_left);

	if (beneath <= callback->depth_on_entry && callback->has_entry_probe)
		return true;
	callback->depth_on_entry = beneath;
	/* Threads may have stopped waiting at an entry that has been probed for a while. */
	if (callback->has_entry_probe || !probe_entry(plan, callback, EXIT_AT_CALLER))
		plan_expand(plan, callback, beneath);
	return callback->has_entry_probe;
}

void place_uretprobe(struct plan *plan, struct function *function)
{
	struct probe_point start = point_at(function->module, function->address);

	if (!uretprobe_suits(function))
		probe_entry(plan, function, EXIT_AT_CALLER);
	if (function->has_entry_probe || !uretprobe_suits(function) ||
	    !place_entry(plan, function, start))
		return;
	struct probe *probe = new_probe(plan, function, start,
					frame_rule_at_entry(function->module->binary->arch));

	if (!probe)
		return;
	probe->roles = ROLE_URETPROBE;
	function->has_uretprobe = true;
	read_at_leave(plan, probe);
}

bool is_observed(const struct plan *plan, const struct function *function)
{
	bool too_small = function->size < plan->options.filter->min_size &&
			 !(selector_actions(plan->selector) & ACTION_SIZE);

	/* The collector has to know of a change of stack even if the user does not. */
	return function->switches_stacks || (function->rule.actions & TRIGGER_ACTIONS) ||
	       !(too_small || (function->rule.actions & ACTION_HIDE));
}

unsigned plan_depth_beneath(const struct plan *plan, const struct function *function,
			    unsigned depth_left)
{
	struct scope scope = { .depth_left =
				       depth_left >= UINT16_MAX ? DEPTH_UNLIMITED : depth_left,
			       .selected = true,
			       .min_size = plan->options.filter->min_size };

	scope_enter(&scope, plan->options.filter, &function->rule, function->size);
	if (scope.excluded || (function->is_libcall && (function->rule.actions & ACTION_HIDE) &&
			       plan->options.filter->no_libcall && !function->calls_back))
		return 0;
	return scope.depth_left >= UINT16_MAX ? DEPTH_UNLIMITED : scope.depth_left;
}
