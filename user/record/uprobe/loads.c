#include "user/record/uprobe/loads.h"

#include "user/events/events.h"
#include "user/plan/growth.h"
#include "user/record/task/thread.h"

/* A shared site has to cost this many times what a function's own returns would. */
#define MIN_SAVING 2
/* A capture that takes longer was pre-empted. */
#define MAX_CAPTURE_NS 100000

void loads_add_wait(struct uprobe_source *uprobes, const struct probe *probe, uint64_t ns)
{
	ARRAY_SLOT(struct probe_count, uprobes->counts, probe->id)->waited_ns += ns;
}

void loads_add_capture(struct uprobe_source *uprobes, const struct ring_capture *capture)
{
	uint64_t ns = MIN(capture->ns, MAX_CAPTURE_NS);

	loads_add_wait(uprobes, uprobes->source.plan->probes->pdata[capture->probe], ns);
	uprobes->source.outcome->sampling_ns += ns;
}

void loads_add_reading(struct uprobe_source *uprobes, struct thread *thread,
		       const struct ring_capture *capture)
{
	uint64_t ns = MIN(capture->ns, MAX_CAPTURE_NS);

	loads_add_wait(uprobes, uprobes->source.plan->probes->pdata[capture->probe], ns);
	uprobes->source.outcome->reading_ns += ns;
	thread->reading_ns += ns;
}

const char *loads_event_of(struct uprobe_source *uprobes, const struct probe *probe)
{
	GPtrArray *all = uprobes->source.plan->probes;

	if (!(probe->roles & (ROLE_EVENT | ROLE_EVENT_END)))
		return NULL;
	for (; uprobes->hooks_seen < all->len; uprobes->hooks_seen++) {
		struct probe *begin = all->pdata[uprobes->hooks_seen];

		if (begin->event_hook)
			g_ptr_array_add(uprobes->hooks, begin);
	}
	POINTERS_FOREACH (const struct probe, begin, uprobes->hooks) {
		if (g_ptr_array_find(begin->event_hook->probes, probe, NULL))
			return g_intern_string(begin->event_hook->kind->event);
	}
	return NULL;
}

static uint64_t trigger_ns_of(const struct rule *rule)
{
	return rule->actions & ACTION_SNAPSHOT ? rule->snapshot_ns : rule->min_time_ns;
}

/* No stack shows a span that began in a gap, so its trigger_ns stays 0. */
static enum probe_rank rank_of_event(const struct plan *plan, const char *event)
{
	struct rule rule = { 0 };

	selector_match_span(plan->selector, event, NULL, &rule);
	return rule.actions & (ACTION_TIME | ACTION_SNAPSHOT) ? RANK_TRIGGER : RANK_NAMED;
}

static void rank(struct uprobe_source *uprobes, struct probe_load *load, GPtrArray *dependants)
{
	const struct probe *probe = uprobes->source.plan->probes->pdata[load->id];
	const char *event = loads_event_of(uprobes, probe);

	g_ptr_array_set_size(dependants, 0);
	probe_list_dependants(probe, dependants);
	load->is_spare = probe->roles == ROLE_RESUME && probe->use.served[0] && !dependants->len;
	load->depth = load->is_spare ? 0 : probe->use.depth;
	load->rank = event ? rank_of_event(uprobes->source.plan, event) : RANK_CHILD;
	load->group = load->name = event;
	load->function = event ? NULL : probe->owner;
	if (probe->roles & ROLE_LOADER) {
		load->name = "the first calls into new libraries";
		load->function = NULL;
		load->depth = 1;
	}
	POINTERS_FOREACH (const struct function, function, dependants) {
		if (rank_of(function) <= load->rank)
			continue;
		load->rank = rank_of(function);
		load->group = load->function = function;
		load->trigger_ns = trigger_ns_of(&function->selection->rule);
	}
}

static bool is_vital(const struct source *source, const struct probe *probe)
{
	/* A library can make uretprobes unsafe, and a launched command is promised its first calls.
	 */
	bool can_poll = !source->is_launched && !source->plan->options.uretprobes;

	return probe->roles & VITAL_ROLES & ~(can_poll ? ROLE_LOADER : 0);
}

static bool is_incidental(const struct source *source, const struct probe *probe)
{
	return probe->roles == ROLE_SCHEDULER ||
	       (source->governor->muting == MUTING_IN_LARGE_PROGRAMS &&
		probe->owner->module->plan->has_all_entries && !actions_of(probe->owner));
}

/* BPF does the counting, so the hits that the ring lost are included. */
void loads_count(struct source *source, GArray *loads, bool restarts)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GPtrArray) dependants = g_ptr_array_new();

	if (uprobes->counts->len < uprobes->published)
		g_array_set_size(uprobes->counts, uprobes->published);
	for (unsigned id = uprobes->published; id-- > 0;) {
		struct probe_count *count = &g_array_index(uprobes->counts, struct probe_count, id);
		uint32_t hits = tracer_hit_count(source->tracer, id) - count->hits;

		if (!hits)
			continue;
		const struct probe *probe = source->plan->probes->pdata[id];
		bool is_stepped = probe->stepped && !outcome_has_stub(source->outcome, probe);
		uint64_t hit_ns =
			is_stepped ? source->costs->stepped_ns : source->costs->emulated_ns;
		struct probe_load load = {
			.source = source,
			.id = id,
			.hits = hits,
			.cost_ns = hits * hit_ns + count->waited_ns,
			.is_stepped = is_stepped,
			.is_muted = probe->muted,
			.is_windowed = count->is_windowed,
			.is_vital = is_vital(source, probe),
			.is_incidental = is_incidental(source, probe),
			.function = probe->owner,
		};

		if (source->governor->muting == MUTING_ANYWHERE && !restarts)
			rank(uprobes, &load, dependants);
		if (probe->roles == ROLE_SCHEDULER) {
			load.name = "the waits of goroutines";
			load.function = NULL;
		}
		g_array_append_val(loads, load);
		if (restarts)
			*count = (struct probe_count){ count->hits + hits, 0, count->is_windowed };
	}
}

/* In the period so far, by its entry probe. */
static uint64_t calls_of(const struct uprobe_source *uprobes, const struct function *function)
{
	POINTERS_FOREACH (const struct probe, probe, function->muting->boundaries) {
		if (probe->owner == function && (probe->roles & ROLE_ENTRY) &&
		    probe->id < uprobes->counts->len)
			return tracer_hit_count(uprobes->source.tracer, probe->id) -
			       g_array_index(uprobes->counts, struct probe_count, probe->id).hits;
	}
	return UINT32_MAX;
}

/*
 * A dispatcher's one resume site fires for every callee. A rare one is cheaper to see at its own
 * returns, although the kernel has to step those.
 */
void loads_economise(struct source *source, GArray *loads)
{
	struct uprobe_source *uprobes = (struct uprobe_source *)source;
	g_autoptr(GPtrArray) dependants = g_ptr_array_new();
	uint64_t total_ns = 0;
	bool has_changed = false;

	ARRAY_FOREACH (const struct probe_load, load, loads)
		total_ns += load->cost_ns;
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source || !load->rank || load->is_muted ||
		    load->cost_ns < total_ns / MAX(loads->len, 1))
			continue;
		const struct probe *probe = source->plan->probes->pdata[load->id];

		g_ptr_array_set_size(dependants, 0);
		probe_list_dependants(probe, dependants);
		POINTERS_FOREACH (struct function, function, dependants) {
			if (rank_of(function) && probe->owner != function &&
			    MIN_SAVING * (calls_of(uprobes, function) + 1) *
					    source->costs->stepped_ns <
				    load->cost_ns)
				has_changed |= plan_end_by_own_returns(source->plan, function);
		}
	}
	if (!has_changed)
		return;
	VALUES_FOREACH (struct probed_process, probed, source->processes)
		process_place(probed->process, G_MAXUINT);
	ARRAY_FOREACH (struct probe_load, load, loads) {
		if (load->source == source && !load->is_incidental)
			rank(uprobes, load, dependants);
	}
}
