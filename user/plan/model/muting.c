#include "user/plan/model/muting.h"

#include "user/base/containers.h"

enum probe_rank rank_of(const struct function *function)
{
	unsigned actions = actions_of(function);

	if (actions & (ACTION_TIME | ACTION_SNAPSHOT))
		return RANK_TRIGGER;
	return actions & (ACTION_FILTER | ACTION_PATCH | ACTION_STACK | ACTION_TRACE_ON |
			  ACTION_TRACE_OFF | ACTION_FINISH | ACTION_READ)
		       ? RANK_NAMED
		       : RANK_CHILD;
}

void probe_free(void *probe)
{
	g_clear_pointer(&((struct probe *)probe)->use.more_served, g_hash_table_unref);
	g_free(probe);
}

static void append(GPtrArray **array, void *item)
{
	if (!*array)
		*array = g_ptr_array_new();
	g_ptr_array_add(*array, item);
}

/* The collector holds probes as const, since it changes nothing in them but through this module. */
static struct probe *writable(const struct probe *probe)
{
	return (struct probe *)probe;
}

void muting_note_served(const struct probe *probe, struct function *function)
{
	if (!probe || !function || probe->use.served[0] == function ||
	    probe->use.served[1] == function)
		return;
	struct probe *same = writable(probe);
	struct probe_use *use = &same->use;

	if (use->served[1] && !use->more_served)
		use->more_served = table_new(NULL);
	if (!use->served[1])
		use->served[use->served[0] != NULL] = function;
	else if (!g_hash_table_add(use->more_served, function))
		return;
	if (rank_of(function))
		append(&function->muting->boundaries, same);
}

void muting_note_site(struct probe *site)
{
	append(&site->owner->muting->sites, site);
}

void muting_note_call(const struct probe *probe, struct function *shown, struct function *actual,
		      unsigned depth)
{
	if (!probe)
		return;
	if (probe->use.depth != depth)
		writable(probe)->use.depth = depth;
	muting_note_served(probe, shown);
	muting_note_served(probe, actual);
}

bool probe_is_needed_by(const struct probe *probe, const struct function *function)
{
	return !function->muting->ends_by_itself ||
	       (probe->owner == function && (probe->roles & (ROLE_ENTRY | ROLE_LEAVE | ROLE_TAIL)));
}

void probe_list_dependants(const struct probe *probe, GPtrArray *functions)
{
	for (size_t i = 0; i < G_N_ELEMENTS(probe->use.served); i++) {
		if (probe->use.served[i] && probe_is_needed_by(probe, probe->use.served[i]))
			g_ptr_array_add(functions, probe->use.served[i]);
	}
	if (!probe->use.more_served)
		return;
	VALUES_FOREACH (struct function, function, probe->use.more_served) {
		if (probe_is_needed_by(probe, function))
			g_ptr_array_add(functions, function);
	}
}

void muting_add_descendants(GHashTable *functions)
{
	g_autoptr(GPtrArray) callers = g_ptr_array_new();
	g_autoptr(GPtrArray) callees = g_ptr_array_new();

	VALUES_FOREACH (struct function, function, functions)
		g_ptr_array_add(callers, function);
	POINTERS_FOREACH (const struct function, caller, callers) {
		if (!caller->muting->sites)
			continue;
		g_ptr_array_set_size(callees, 0);
		POINTERS_FOREACH (const struct probe, site, caller->muting->sites) {
			if (!site->standalone)
				probe_list_dependants(site, callees);
		}
		POINTERS_FOREACH (struct function, callee, callees) {
			if (!(rank_of(callee) && callee->plan->has_entry_probe) &&
			    g_hash_table_add(functions, callee))
				g_ptr_array_add(callers, callee);
		}
	}
}

/* Moves the counts that a probe has raised to what its state now calls for. */
void muting_update(struct probe *probe)
{
	if (!probe)
		return;
	struct probe_use *use = &probe->use;
	struct mute_state *owner = probe->owner->muting;
	bool hides_calls = probe->muted && (probe->roles & (ROLE_CALL | ROLE_TAIL | ROLE_RESUME));
	bool hides_exits =
		probe->muted && ((probe->roles & (ROLE_LEAVE | ROLE_URETPROBE)) ||
				 (probe->spec.flags & (PROBE_HOLD_EXITS | PROBE_HOLD_RETURN)));

	owner->muted_calls += hides_calls - use->hides_calls;
	owner->muted_exits += hides_exits - use->hides_exits;
	use->hides_calls = hides_calls;
	use->hides_exits = hides_exits;
	if (use->marked_caller)
		use->marked_caller->muting->muted_calls--;
	use->marked_caller =
		probe->muted && (probe->roles & ROLE_ENTRY) ? owner->last_caller : NULL;
	if (use->marked_caller)
		use->marked_caller->muting->muted_calls++;
}

void plan_mute(struct probe *probe)
{
	probe->muted = true;
	probe->mutings++;
	muting_update(probe);
}

void plan_unmute(struct probe *probe)
{
	probe->muted = false;
	muting_update(probe);
}
