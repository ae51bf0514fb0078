#include "user/plan/place/probes.h"

#include "user/base/containers.h"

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
	if (module_runs_on_goroutines(owner->module, point.address))
		probe->spec.goroutine_id = owner->module->goroutines.layout.id;
	g_ptr_array_add(plan->probes, probe);
	g_ptr_array_add(owner->module->plan->probes, probe);
	return probe;
}

static bool find_frame_rule(struct function *owner, uint64_t address, enum probe_role role,
			    struct frame_rule *rule)
{
	struct module *module = owner->module;

	*rule = frame_rule_at_entry(module->binary->arch);
	if (address == owner->address || owner->import)
		return true;
	if (skip_reason_of(owner) != SKIP_NO_FRAME_INFO)
		return frames_rule_at(module_frames(module), address, rule);
	/*
	 * All that a return address proves is that the frames up to the stack pointer have ended.
	 */
	rule->operand.displacement = 1;
	return role == ROLE_RESUME;
}

struct probe *place_probe(struct plan *plan, struct function *owner, struct probe_point point,
			  enum probe_role role)
{
	struct probe *probe = probe_at(owner->module, point.address);
	struct frame_rule rule;

	if (!probe) {
		if (!point.address || skip_reason_of(owner) == SKIP_BUILTIN ||
		    owner->module->binary->refuses_probes ||
		    !find_frame_rule(owner, point.address, role, &rule))
			return NULL;
		probe = new_probe(plan, owner, point, rule);
		if (!probe)
			return NULL;
		g_hash_table_insert(owner->module->plan->probes_by_address, KEY(point.address),
				    probe);
	}
	if (!(probe->roles & role))
		note_change(plan, probe);
	probe->roles |= role;
	return probe;
}

struct probe *place_builtin_probe(struct plan *plan, struct function *owner,
				  struct probe_point point, enum probe_role role)
{
	const struct binary *binary = owner->module->binary;
	struct frame_rule rule = frame_rule_at_entry(binary->arch);

	rule.operand.base = binary->arch->frame_register;
	rule.operand.displacement = 2 * binary->arch->word_bytes;
	if (point.address && !binary->refuses_probes && !probe_at(owner->module, point.address)) {
		struct probe *probe = new_probe(plan, owner, point, rule);

		if (probe)
			g_hash_table_insert(owner->module->plan->probes_by_address,
					    KEY(point.address), probe);
	}
	struct probe *placed = place_probe(plan, owner, point, role);

	/* All JavaScript functions share these probes. */
	if (placed && (role & JS_ROLES) && (selector_actions(plan->selector) & ACTION_READ))
		placed->spec.values =
			value_sets_add_counters(plan->value_sets, placed->spec.values);
	return placed;
}

struct probe *place_return_probe(struct plan *plan, struct function *owner,
				 struct probe_point start)
{
	struct probe *probe =
		new_probe(plan, owner, start, frame_rule_at_entry(owner->module->binary->arch));

	if (probe)
		probe->roles = ROLE_URETPROBE;
	return probe;
}

void probe_set_flags(struct plan *plan, struct probe *probe, unsigned set, unsigned cleared)
{
	probe->spec.flags = (probe->spec.flags | set) & ~cleared;
	note_change(plan, probe);
}

void hold_for_callee(struct plan *plan, struct probe *probe, unsigned depth_left)
{
	probe->spec.depth_left = MAX(probe->spec.depth_left, MIN(depth_left, UINT16_MAX));
	probe_set_flags(plan, probe, PROBE_HOLD_CALLEE, 0);
}
