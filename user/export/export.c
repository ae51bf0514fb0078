#include "user/export/export.h"

#include <inttypes.h>

#include "user/base/files.h"

struct call_graph *export_call_graph(struct export_job *job, enum fork_placement forks)
{
	struct call_graph *graph = call_graph_new(0);
	struct event event;

	if (job->profile) {
		sample_profile_sum(job->profile, graph, NULL);
		return graph;
	}
	if (forks == FORKS_GRAFTED)
		call_graph_graft_forks(graph, job->reader);
	while (export_next(job, &event))
		call_graph_add(graph, &event);
	return graph;
}

void export_wait_edges(const struct event *wait, struct event *entry, struct event *exit)
{
	*entry = *exit = *wait;
	entry->kind = EVENT_ENTRY;
	entry->time -= wait->waited_ns;
	exit->kind = EVENT_EXIT;
	exit->total_ns = exit->self_ns = wait->waited_ns;
	entry->waited_ns = exit->waited_ns = 0;
}

char **export_caveats(const struct export_job *job)
{
	GPtrArray *caveats = g_ptr_array_new();
	char *incomplete = job->profile ? sample_profile_caveat(job->profile)
					: caveats_describe(&job->caveats, job->reader);
	const char *note;

	for (unsigned i = 0; (note = reader_note(job->reader, i)); i++)
		g_ptr_array_add(caveats, g_strdup(note));
	if (incomplete)
		g_ptr_array_add(caveats, incomplete);
	if (job->open_calls)
		g_ptr_array_add(caveats,
				g_strdup_printf("%" PRIu64 " %s still open at the end",
						job->open_calls,
						job->open_calls == 1 ? "call was" : "calls were"));
	g_ptr_array_add(caveats, NULL);
	return (char **)g_ptr_array_free(caveats, FALSE);
}

const char *export_program(const struct export_job *job)
{
	return path_base_name(reader_info(job->reader, "exename") ?: "unknown");
}

const char *export_command_line(const struct export_job *job)
{
	const char *stored = reader_info(job->reader, "cmdline") ?: export_program(job);

	if (g_str_has_prefix(reader_info(job->reader, "uftrace_version") ?: "", "bputrace"))
		return stored;
	/* uftrace stores it with its quotes escaped. */
	g_autoptr(GString) text = g_string_new(stored);

	g_string_replace(text, "\\\"", "\"", 0);
	return g_intern_string(text->str);
}

const char *export_date(const struct export_job *job)
{
	return reader_info(job->reader, "record_date") ?: "";
}
