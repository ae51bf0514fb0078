#include "user/view/text/info.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/trace/decode/catalog.h"
#include "user/trace/read/sample_reader.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"

#define LABEL "# %-20s: "

static void print_value(struct reader *reader, struct output *output, const char *label,
			const char *key, const char *suffix)
{
	const char *value = reader_info(reader, key);

	if (value)
		output_printf(output, LABEL "%s%s\n", label, value, suffix);
}

static void print_system(struct reader *reader, struct output *output)
{
	const char *cpus = reader_info(reader, "cpuinfo:nr_cpus");

	output_text(output, "# system information\n# ==================\n");
	print_value(reader, output, "program version", "uftrace_version", "");
	print_value(reader, output, "recorded on", "record_date", "");
	print_value(reader, output, "cmdline", "cmdline", "");
	print_value(reader, output, "cpu info", "cpuinfo:desc", "");
	if (cpus)
		output_printf(output, LABEL "%.*s(online / possible)\n", "number of cpus",
			      (int)strcspn(cpus, "("), cpus);
	print_value(reader, output, "memory info", "meminfo", "");
	print_value(reader, output, "system load", "loadinfo", " (1 / 5 / 15 min)");
	print_value(reader, output, "kernel version", "osinfo:kernel", "");
	print_value(reader, output, "hostname", "osinfo:hostname", "");
	print_value(reader, output, "distro", "osinfo:distro", "");
}

static void print_task_list(struct reader *reader, struct output *output)
{
	g_autoptr(GString) list = g_string_new(NULL);
	const struct trace_task *task;
	unsigned count = 0;

	for (; (task = reader_task(reader, count)); count++)
		g_string_append_printf(list, "%s%d(%s)", count ? ", " : "", task->tid, task->name);
	output_printf(output, LABEL "%u\n" LABEL "%s\n", "number of tasks", count, "task list",
		      list->str);
}

static void print_exit_status(struct output *output, int status)
{
	output_printf(output, LABEL, "exit status");
	if (WIFEXITED(status))
		output_printf(output, "exited with code: %d\n", WEXITSTATUS(status));
	else if (WIFSIGNALED(status))
		output_printf(output, "terminated by signal: %d (%s)\n", WTERMSIG(status),
			      strsignal(WTERMSIG(status)));
	else
		output_printf(output, "unknown exit status: %d\n", status);
}

static void print_cost(struct output *output, struct tracing_cost cost)
{
	g_autofree char *total = duration_text(cost.total_ns);
	g_autofree char *per_call = duration_text(cost.per_call_ns);

	if (cost.total_ns)
		output_printf(output, LABEL "about %s, %s a recorded call\n", "tracing cost", total,
			      per_call);
}

static void print_engines(struct output *output, const char *directory)
{
	__attribute__((cleanup(engine_figures_clear))) struct engine_figures figures =
		catalog_read_engines(directory);
	const char *label = "busiest in kernel";

	if (!figures.stub_sites && !figures.uprobe_sites)
		return;
	output_printf(output, LABEL "%" PRIu64 " / %" PRIu64 " (stub / uprobe)\n", "probed sites",
		      figures.stub_sites, figures.uprobe_sites);
	output_printf(output,
		      LABEL "%" PRIu64 " / %" PRIu64 " / %" PRIu64 " (stub / trap / uprobe)\n",
		      "hits", figures.stub_hits, figures.traps, figures.uprobe_hits);
	if (figures.reason_against_stubs)
		output_printf(output, LABEL "uprobes only, because %s\n", "engine",
			      figures.reason_against_stubs);
	ARRAY_FOREACH (const struct busy_site, site, figures.busiest) {
		output_printf(output, LABEL "%" PRIu64 " %s%s at %s\n", label, site->hits,
			      site->has_stub ? "trap" : "uprobe hit", site->hits == 1 ? "" : "s",
			      site->name);
		label = "";
	}
}

static void print_sampling(struct output *output, struct sampling_mode mode)
{
	if (mode.sampled)
		output_printf(output, LABEL "%u Hz%s\n", "samples", mode.frequency,
			      mode.off_cpu ? ", and time off the CPU" : "");
}

static void print_process(struct reader *reader, struct output *output)
{
	const char *status = reader_info(reader, "exit_status");
	const char *system_time = reader_info(reader, "usageinfo:systime");
	const char *user_time = reader_info(reader, "usageinfo:usrtime");

	output_text(output, "#\n# process information\n# ===================\n");
	print_task_list(reader, output);
	print_value(reader, output, "exe image", "exename", "");
	print_value(reader, output, "build id", "build_id", "");
	print_value(reader, output, "arguments", "argspec", "");
	print_value(reader, output, "return values", "retspec", "");
	if (reader_info(reader, "auto-args"))
		output_printf(output, LABEL "true\n", "auto-args");
	print_value(reader, output, "pattern", "pattern_type", "");
	print_sampling(output, sample_file_mode(reader_directory(reader)));
	if (status)
		print_exit_status(output, strtol(status, NULL, 10));
	print_value(reader, output, "elapsed time", "elapsed_time", "");
	if (system_time && user_time)
		output_printf(output, LABEL "%.3f / %.3f sec (sys / user)\n", "cpu time",
			      g_ascii_strtod(system_time, NULL), g_ascii_strtod(user_time, NULL));
	print_cost(output, reader_cost(reader));
	print_engines(output, reader_directory(reader));
	print_value(reader, output, "context switch", "usageinfo:ctxsw", "");
	print_value(reader, output, "max rss", "usageinfo:maxrss", " KB");
	print_value(reader, output, "page fault", "usageinfo:pagefault", "");
	print_value(reader, output, "disk iops", "usageinfo:iops", "");
}

void info_print_summary(struct reader *reader, struct output *output)
{
	const char *note;

	reader_scan_tasks(reader);
	unsigned damage_count = damage_print(output, reader, 0);

	print_system(reader, output);
	print_process(reader, output);
	if (reader_note(reader, damage_count))
		output_text(output, "#\n# notes\n# =====\n");
	for (unsigned i = damage_count; (note = reader_note(reader, i)); i++)
		output_printf(output, "# %s\n", note);
	output_char(output, '\n');
}

void info_print_times(const struct reader *reader, struct output *output)
{
	static const char *const times[][2] = { { "elapsed", "elapsed_time" },
						{ "system", "usageinfo:systime" },
						{ "user", "usageinfo:usrtime" } };

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
		const char *seconds = reader_info(reader, times[i][1]);

		if (seconds)
			output_printf(output, "%7s time: %16.9f sec\n", times[i][0],
				      g_ascii_strtod(seconds, NULL));
	}
}

void info_print_tasks(struct reader *reader, struct output *output)
{
	g_autoptr(GHashTable) session_owners = table_new(NULL);
	const struct trace_session *session;
	const struct trace_task *task;

	reader_scan_tasks(reader);
	damage_print(output, reader, 0);
	for (unsigned i = 0; (session = reader_session(reader, i)); i++)
		g_hash_table_add(session_owners, KEY(session->pid));
	output_text(output,
		    "#         TIMESTAMP       FLAGS     TID    TASK              DATA SIZE\n");
	for (unsigned i = 0; (task = reader_task(reader, i)); i++) {
		uint64_t kilobytes = reader_task_bytes(reader, task) / 1024;

		output_timestamp(output, task->start_time, 14);
		output_printf(output, "  %c%c     [%6d]  %-16s %6" PRIu64 ".%03" PRIu64 " MB\n",
			      task->tid == task->pid ? 'F' : ' ',
			      g_hash_table_contains(session_owners, KEY(task->tid)) ? 'S' : ' ',
			      task->tid, task->name, kilobytes / 1024, MIN(kilobytes % 1024, 999));
	}
}

static void print_symbol_table(struct output *output, const GArray *symbols, bool imports,
			       enum demangle_mode mode)
{
	for (unsigned i = 0; symbols && i < symbols->len; i++) {
		const struct trace_symbol *symbol = &g_array_index(symbols, struct trace_symbol, i);

		if ((symbol->type == 'P') != imports)
			continue;
		g_autofree char *raw = demangle(symbol->name, mode);
		g_autofree char *name = text_printable(raw);

		output_printf(output, "[%2u] %#" PRIx64 ": %s (size: %" PRIu64 ")\n", i,
			      symbol->offset, name, symbol->size);
	}
}

struct error *info_print_symbols(struct reader *reader, struct output *output, const char *program,
				 enum demangle_mode mode)
{
	const GArray *symbols = reader_program_symbols(reader, program);

	if (program && !symbols)
		return error_hint(
			error_new("%s has no symbols of %s", reader_directory(reader), program),
			"name a traced program or library, or list the file's own with nm -C");
	damage_print(output, reader, 0);
	output_text(output, "Normal symbols\n==============\n");
	print_symbol_table(output, symbols, false, mode);
	output_text(output, "\n\nDynamic symbols\n===============\n");
	print_symbol_table(output, symbols, true, mode);
	return NULL;
}
