#include "user/view/model/sample_folds.h"

#include "user/base/containers.h"

struct call_graph *sample_profile_graph(const struct sample_profile *profile, unsigned flags)
{
	struct call_graph *graph = call_graph_new(flags);
	g_autoptr(GHashTable) sessions = table_new(NULL);
	const struct trace_session *session;

	for (unsigned i = 0; (session = reader_session(profile->reader, i)); i++)
		g_hash_table_insert(sessions, KEY(session->pid), (void *)session);
	POINTERS_FOREACH (const struct sample_group, group, profile->groups) {
		if (group->first->kind == profile->kind)
			call_graph_add_samples(
				graph, g_hash_table_lookup(sessions, KEY(group->first->pid)),
				group->frames - group->lacks_callers,
				group->depth + group->lacks_callers, group->sum.count,
				group->sum.weight_ns);
	}
	call_graph_sort(graph);
	return graph;
}

struct function_stats *sample_profile_functions(const struct sample_profile *profile)
{
	struct function_stats *stats = function_stats_new(false);

	POINTERS_FOREACH (const struct sample_group, group, profile->groups) {
		if (group->first->kind == profile->kind)
			function_stats_add_samples(stats, group->frames - group->lacks_callers,
						   group->depth + group->lacks_callers,
						   group->sum.count, group->sum.weight_ns);
	}
	return stats;
}
