#include "user/record/uprobe/probe_rows.h"

#include <tracer.skel.h>

#include "user/plan/sites/body.h"

/* An entry probe can lie on a call or a jump, whose target it reads only once that is planned. */
static bool may_change(const struct probe *probe)
{
	const struct body *body = probe->owner->plan->body;

	if ((probe->spec.flags & PROBE_HOLD_VALUES) ||
	    (probe->owner->plan->is_deferred && plan_wants_details(plan_of(probe->owner->module))))
		return true;
	if (!body || !(probe->roles & ROLE_ENTRY) || (probe->spec.flags & PROBE_READ_TARGET))
		return false;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site->at.address == probe->address)
			return site->kind != SITE_LEAVE;
	}
	return false;
}

static struct probe_spec row_of(const struct probe *probe)
{
	struct probe_spec spec = probe->spec;

	spec.flags |= (probe->roles & (ROLE_ENTRY | ROLE_JS_ENTRY) ? EFFECT_ENTRY : 0) |
		      (probe->roles & ROLE_CALL ? EFFECT_CALL : 0) |
		      (probe->roles & ROLE_TAIL ? EFFECT_TAIL : 0) |
		      (probe->roles & ROLE_LEAVE ? EFFECT_LEAVE : 0) |
		      (may_change(probe) ? PROBE_MAY_CHANGE : 0);
	return spec;
}

static void publish_value_sets(struct uprobe_source *uprobes)
{
	const struct bpf_map *map = uprobes->source.bpf->maps.value_sets;
	const struct value_set *set;

	while ((set = value_sets_at(uprobes->source.plan->value_sets, uprobes->published_sets)) &&
	       !bpf_map__update_elem(map, &uprobes->published_sets, sizeof(uint32_t), set,
				     sizeof(*set), BPF_ANY))
		uprobes->published_sets++;
}

void probe_rows_add_new(struct source *source)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	const GPtrArray *probes = uprobes->source.plan->probes;

	publish_value_sets(uprobes);
	for (; uprobes->published < probes->len; uprobes->published++)
		tracer_publish(uprobes->source.tracer, uprobes->published,
			       row_of(probes->pdata[uprobes->published]), false);
}

void probe_rows_update_changed(struct source *source)
{
	POINTERS_FOREACH (const struct probe, probe, source->plan->changed)
		tracer_publish(source->tracer, probe->id, row_of(probe), false);
}

void probe_rows_add_gains(struct uprobe_source *uprobes, const struct probe *probe)
{
	publish_value_sets(uprobes);
	tracer_publish(uprobes->source.tracer, probe->id, row_of(probe), true);
}
