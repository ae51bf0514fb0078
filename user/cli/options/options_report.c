/* The options of report, graph and tui, and those that choose samples. */
#include <math.h>

#include "user/cli/options/tables.h"

#define CMD_SAMPLE_VIEWS (CMD_REPORT | CMD_GRAPH | CMD_TUI | CMD_DUMP)

static struct error *parse_diff_policy(G_GNUC_UNUSED const struct option_spec *spec,
				       const char *text, void *field)
{
	struct diff_policy *policy = field;
	g_auto(GStrv) words = g_strsplit(text, ",", -1);

	for (char **next = words; *next; next++) {
		const char *word = g_strstrip(*next);
		bool on = !g_str_has_prefix(word, "no-");
		const char *name = on ? word : word + 3;

		if (g_str_equal(name, "abs") || g_str_equal(name, "absolute"))
			policy->signed_order = !on;
		else if (g_str_equal(name, "percent"))
			policy->percent = on;
		else if (g_str_equal(name, "full"))
			policy->full = on;
		else if (g_str_equal(name, "compact"))
			policy->full = !on;
		else if (*word)
			return error_hint(error_new("'%s' is not a policy", word),
					  "use abs, no-abs, percent, no-percent, compact or full");
	}
	return NULL;
}

static struct error *parse_threshold(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				     void *field)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || !isfinite(percent) || percent < 0 || (*end && !g_str_equal(end, "%")))
		return error_hint(error_new("'%s' is not a percentage", text),
				  "give the growth to allow, such as 20%%");
	*(struct diff_threshold *)field = (struct diff_threshold){ true, percent };
	return NULL;
}

static struct error *parse_scale(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				 void *field)
{
	char *end;
	double factor = g_ascii_strtod(text, &end);

	if (!g_str_equal(text, "auto") && (*end || !(factor >= 0.001 && factor <= 1000)))
		return error_hint(
			error_new("'%s' is not a scale", text),
			"give auto, or a number from 0.001 to 1000, such as 1 for runs of the same work");
	*(double *)field = factor;
	return NULL;
}

static struct error *parse_tree(const struct option_spec *spec, const char *text, void *field)
{
	int choice;

	TRY(parse_choice(spec, text ?: "caller", &choice));
	*(enum sample_tree *)field = SAMPLE_TREE_CALLER + choice;
	return NULL;
}

static struct error *parse_constant(const struct option_spec *spec, G_GNUC_UNUSED const char *text,
				    void *field)
{
	*(int *)field = spec->constant;
	return NULL;
}

static struct error *parse_stalls_format(const struct option_spec *spec, const char *text,
					 void *field)
{
	enum report_format *format = field;

	TRY(parse_choice(spec, text, format));
	*format = *format ? REPORT_FORMAT_JSON : REPORT_FORMAT_TEXT;
	return NULL;
}

const struct option_spec report_option_table[] = {
	OPTION("output-fields", 'f', "FIELDS", CMD_REPORT, parse_text, report.fields,
	       "columns: total, self, their -avg, -min, -max and -stdv, call, size, p50, p90, p99, on-cpu, off-cpu, overhead"),
	OPTION("output-fields", 'f', "FIELDS", CMD_GRAPH | CMD_TUI, parse_text, report.fields,
	       "columns: total, self, their -avg, -max and -min, addr or none"),
	OPTION("sort", 's', "KEYS", CMD_REPORT | CMD_TUI | CMD_LIVE, parse_text, report.sort_keys,
	       "sort the report by these fields, or by func; samples by comm, pid, tid, dso, symbol"),
	FLAG("avg-total", 0, CMD_REPORT | CMD_TUI | CMD_LIVE, report.avg_total,
	     "report the average, least and greatest total time, and its deviation"),
	FLAG("avg-self", 0, CMD_REPORT | CMD_TUI | CMD_LIVE, report.avg_self,
	     "report the average, least and greatest self time, and its deviation"),
	FLAG("task", 0, CMD_REPORT | CMD_GRAPH, report.by_task,
	     "show threads and processes instead of functions"),
	OPTION("hist", 0, "FUNC", CMD_REPORT, parse_text, report.histogram_function,
	       "show a histogram of how long the calls to FUNC took"),
	OPTION("diff", 0, "DIR", CMD_REPORT, parse_text, report.diff_directory,
	       "show how the trace in DIR differs"),
	OPTION("diff", 0, "DIR", CMD_DUMP, parse_text, report.diff_directory,
	       "draw how the trace in DIR differs, as --svg or --flame-graph"),
	OPTION("diff-threshold", 0, "PERCENT", CMD_REPORT, parse_threshold, report.diff_threshold,
	       "exit with status 4 if a row of the diff grew by more than this and its noise"),
	OPTION("diff-scale", 0, "FACTOR", CMD_REPORT | CMD_DUMP, parse_scale, report.diff_scale,
	       "how many times the work of the base the other trace did", .initial = "auto"),
	OPTION("diff-policy", 0, "POLICY", CMD_REPORT, parse_diff_policy, report.diff_policy,
	       "abs or no-abs, compact or full, percent or no-percent",
	       .initial = "abs,compact,no-percent"),
	OPTION("sort-column", 0, "N", CMD_REPORT, parse_choice, report.sort_column,
	       "sort a diff by 0 the base, 1 the other trace or 2 the change",
	       CHOICES("0", "1", "2"), .initial = "2"),
	OPTION("format", 0, "TYPE", CMD_REPORT, parse_choice, report.format,
	       "normal, html, json or csv", CHOICES("normal", "html", "json", "csv")),
	OPTION("format", 0, "TYPE", CMD_GRAPH | CMD_REPLAY | CMD_LIVE, parse_choice, report.format,
	       "normal or html", CHOICES("normal", "html")),
	OPTION("format", 0, "TYPE", CMD_STALLS, parse_stalls_format, report.format,
	       "normal, or json for a line a stall", CHOICES("normal", "json")),
	FLAG("report", 0, CMD_TUI, report.start_with_report,
	     "start in the report, and apply -f to it"),
	OPTION("sort", 's', "KEY", CMD_TOP, parse_text, report.sort_keys,
	       "sort by call, total, self, p99 or func"),
	OPTION("output", 'o', "FILE", CMD_REPORT | CMD_GRAPH, parse_text, report.output_path,
	       "write to FILE"),
	FLAG("samples", 0, CMD_SAMPLE_VIEWS, report.samples.wanted,
	     "show the samples of a trace that has calls too"),
	FLAG("off-cpu", 0, CMD_SAMPLE_VIEWS, report.samples.off_cpu,
	     "show the samples of time spent blocked"),
	OPTION("comms", 0, "NAME,...", CMD_SAMPLE_VIEWS, parse_list, report.samples.comms,
	       "only samples of threads with these names"),
	OPTION("pids", 0, "PID,...", CMD_SAMPLE_VIEWS, parse_list, report.samples.pids,
	       "only samples of these processes"),
	OPTION("tids", 0, "TID,...", CMD_SAMPLE_VIEWS, parse_list, reader.tids,
	       "the same as --tid"),
	OPTION("dsos", 0, "FILE,...", CMD_SAMPLE_VIEWS, parse_list, report.samples.dsos,
	       "only samples that are in or beneath these shared objects"),
	OPTION("symbols", 0, NULL, CMD_REPORT | CMD_DUMP | CMD_TUI, parse_list,
	       report.samples.symbols, "only samples that are in or beneath these functions",
	       .word = "NAME;..."),
	OPTION("call-graph", 'g', NULL, CMD_REPORT, parse_tree, report.sample_layout.tree,
	       "draw what each sampled function calls, or with callee what calls it",
	       CHOICES("caller", "callee"), .word = "[caller|callee]"),
	FLAG("brief-callgraph", 0, CMD_REPORT, report.sample_layout.brief_trees,
	     "skip each tree that is a part of another"),
	IGNORED("full-callgraph", 0, NULL, CMD_REPORT),
	OPTION("max-stack", 0, "DEPTH", CMD_REPORT, parse_count, report.sample_layout.max_stack,
	       "cut the trees of -g at this depth"),
	OPTION("percent-limit", 0, "PERCENT", CMD_REPORT, parse_percent,
	       report.sample_layout.percent_limit,
	       "hide rows of samples, and branches, below this share"),
	FLAG("show-nr-samples", 'n', CMD_REPORT, report.sample_layout.counts,
	     "add each row's number of samples"),
	FLAG("children", 0, CMD_REPORT, report.sample_layout.children,
	     "count a sample for each function on its stack (the default)"),
	FLAG("no-children", 0, CMD_REPORT, report.samples.no_children,
	     "count a sample only for the function that ran"),
	FLAG("raw-period", 0, CMD_REPORT, report.sample_layout.raw_period,
	     "show samples as nanoseconds, not as shares"),
	/* simpleperf's spellings, which --help leaves out. */
	OPTION("input", 'i', "DIR", CMD_REPORT, parse_text, directory, NULL),
	OPTION("csv", 0, NULL, CMD_REPORT, parse_constant, report.format, NULL,
	       .constant = REPORT_FORMAT_CSV),
	OPTION("no-demangle", 0, NULL, CMD_REPORT, parse_constant, filter.demangle, NULL,
	       .constant = DEMANGLE_NONE),
	{ NULL },
};
