#include "user/cli/options/option.h"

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

static struct error *parse_tree(const struct option_spec *spec, const char *text, void *field)
{
	int choice;

	TRY(parse_choice(spec, text ?: "caller", &choice));
	*(enum sample_tree *)field = SAMPLE_TREE_CALLER + choice;
	return NULL;
}

static struct error *parse_csv(G_GNUC_UNUSED const struct option_spec *spec,
			       G_GNUC_UNUSED const char *text, void *field)
{
	*(enum report_format *)field = REPORT_FORMAT_CSV;
	return NULL;
}

static struct error *parse_no_demangle(G_GNUC_UNUSED const struct option_spec *spec,
				       G_GNUC_UNUSED const char *text, void *field)
{
	*(enum demangle_mode *)field = DEMANGLE_NONE;
	return NULL;
}

#define CMD_SAMPLE_VIEWS (CMD_REPORT | CMD_GRAPH | CMD_TUI | CMD_DUMP)

#define ROW(option, short_option, value, accepted_by, parser, member, description)             \
	{                                                                                      \
		.name = option, .letter = short_option, .arg = value, .commands = accepted_by, \
		.parse = parser, .field = FIELD(member), .help = description                   \
	}
#define CHOICE(option, value, parser, member, description) \
	ROW(option, 0, value, CMD_SAMPLE_VIEWS, parser, report.samples.member, description)
#define LAYOUT(option, short_option, value, parser, member, description)                  \
	ROW(option, short_option, value, CMD_REPORT, parser, report.sample_layout.member, \
	    description)

const struct option_spec report_option_table[] = {
	{ .name = "output-fields",
	  .letter = 'f',
	  .arg = "FIELDS",
	  .commands = CMD_REPORT,
	  .parse = parse_text,
	  .field = FIELD(report.fields),
	  .help = "columns: total, self, their -avg, -min and -max, call, size, p50, p90, p99, on-cpu, off-cpu, overhead" },
	{ .name = "output-fields",
	  .letter = 'f',
	  .arg = "FIELDS",
	  .commands = CMD_GRAPH | CMD_TUI,
	  .parse = parse_text,
	  .field = FIELD(report.fields),
	  .help = "columns: total, self, addr or none" },
	{ .name = "sort",
	  .letter = 's',
	  .arg = "KEYS",
	  .commands = CMD_REPORT | CMD_TUI | CMD_LIVE,
	  .parse = parse_text,
	  .field = FIELD(report.sort_keys),
	  .help = "sort the report by these fields, or by func; samples by comm, pid, tid, dso, symbol" },
	{ .name = "avg-total",
	  .commands = CMD_REPORT | CMD_TUI | CMD_LIVE,
	  .parse = parse_flag,
	  .field = FIELD(report.avg_total),
	  .help = "report the average, least and greatest total time" },
	{ .name = "avg-self",
	  .commands = CMD_REPORT | CMD_TUI | CMD_LIVE,
	  .parse = parse_flag,
	  .field = FIELD(report.avg_self),
	  .help = "report the average, least and greatest self time" },
	{ .name = "task",
	  .commands = CMD_REPORT | CMD_GRAPH,
	  .parse = parse_flag,
	  .field = FIELD(report.by_task),
	  .help = "show threads and processes instead of functions" },
	{ .name = "hist",
	  .arg = "FUNC",
	  .commands = CMD_REPORT,
	  .parse = parse_text,
	  .field = FIELD(report.histogram_function),
	  .help = "show a histogram of how long the calls to FUNC took" },
	{ .name = "diff",
	  .arg = "DIR",
	  .commands = CMD_REPORT,
	  .parse = parse_text,
	  .field = FIELD(report.diff_directory),
	  .help = "show how the trace in DIR differs" },
	{ .name = "diff-policy",
	  .arg = "POLICY",
	  .commands = CMD_REPORT,
	  .parse = parse_diff_policy,
	  .field = FIELD(report.diff_policy),
	  .initial = "abs,compact,no-percent",
	  .help = "abs or no-abs, compact or full, percent or no-percent" },
	{ .name = "sort-column",
	  .arg = "N",
	  .commands = CMD_REPORT,
	  .parse = parse_choice,
	  .field = FIELD(report.sort_column),
	  .choices = (const char *const[]){ "0", "1", "2", NULL },
	  .initial = "2",
	  .help = "sort a diff by 0 the base, 1 the other trace or 2 the change" },
	{ .name = "format",
	  .arg = "TYPE",
	  .commands = CMD_REPORT,
	  .parse = parse_choice,
	  .field = FIELD(report.format),
	  .choices = (const char *const[]){ "normal", "html", "json", "csv", NULL },
	  .help = "normal, html, json or csv" },
	{ .name = "format",
	  .arg = "TYPE",
	  .commands = CMD_GRAPH,
	  .parse = parse_choice,
	  .field = FIELD(report.format),
	  .choices = (const char *const[]){ "normal", "html", NULL },
	  .help = "normal or html" },
	{ .name = "report",
	  .commands = CMD_TUI,
	  .parse = parse_flag,
	  .field = FIELD(report.start_with_report),
	  .help = "start in the report, and apply -f to it" },
	ROW("sort", 's', "KEY", CMD_TOP, parse_text, report.sort_keys,
	    "sort by call, total, self, p99 or func"),
	ROW("output", 'o', "FILE", CMD_REPORT | CMD_GRAPH, parse_text, report.output_path,
	    "write to FILE"),
	CHOICE("samples", NULL, parse_flag, wanted,
	       "show the samples of a trace that has calls too"),
	CHOICE("off-cpu", NULL, parse_flag, off_cpu, "show the samples of time spent blocked"),
	CHOICE("comms", "NAME,...", parse_list, comms, "only samples of threads with these names"),
	CHOICE("pids", "PID,...", parse_list, pids, "only samples of these processes"),
	ROW("tids", 0, "TID,...", CMD_SAMPLE_VIEWS, parse_list, reader.tids, "the same as --tid"),
	CHOICE("dsos", "FILE,...", parse_list, dsos,
	       "only samples that are in or beneath these shared objects"),
	{ .name = "symbols",
	  .word = "NAME;...",
	  .commands = CMD_REPORT | CMD_DUMP | CMD_TUI,
	  .parse = parse_list,
	  .field = FIELD(report.samples.symbols),
	  .help = "only samples that are in or beneath these functions" },
	{ .name = "call-graph",
	  .letter = 'g',
	  .word = "[caller|callee]",
	  .commands = CMD_REPORT,
	  .parse = parse_tree,
	  .field = FIELD(report.sample_layout.tree),
	  .choices = (const char *const[]){ "caller", "callee", NULL },
	  .help = "draw what each sampled function calls, or with callee what calls it" },
	LAYOUT("brief-callgraph", 0, NULL, parse_flag, brief_trees,
	       "skip each tree that is a part of another"),
	{ .name = "full-callgraph", .commands = CMD_REPORT, .parse = parse_ignored },
	LAYOUT("max-stack", 0, "DEPTH", parse_count, max_stack,
	       "cut the trees of -g at this depth"),
	LAYOUT("percent-limit", 0, "PERCENT", parse_percent, percent_limit,
	       "hide rows of samples, and branches, below this share"),
	LAYOUT("show-nr-samples", 'n', NULL, parse_flag, counts,
	       "add each row's number of samples"),
	LAYOUT("children", 0, NULL, parse_flag, children,
	       "count a sample for each function on its stack (the default)"),
	ROW("no-children", 0, NULL, CMD_REPORT, parse_flag, report.samples.no_children,
	    "count a sample only for the function that ran"),
	LAYOUT("raw-period", 0, NULL, parse_flag, raw_period,
	       "show samples as nanoseconds, not as shares"),
	/* simpleperf's spellings */
	ROW("input", 'i', "DIR", CMD_REPORT, parse_text, directory, NULL),
	ROW("csv", 0, NULL, CMD_REPORT, parse_csv, report.format, NULL),
	ROW("no-demangle", 0, NULL, CMD_REPORT, parse_no_demangle, filter.demangle, NULL),
	{ NULL },
};
