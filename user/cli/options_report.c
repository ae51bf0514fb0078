#include "user/cli/option.h"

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

const struct option_spec report_option_table[] = {
	{ .name = "output-fields",
	  .letter = 'f',
	  .arg = "FIELDS",
	  .commands = CMD_REPORT,
	  .parse = parse_text,
	  .field = FIELD(report.fields),
	  .help = "columns: total, self, their -avg, -min and -max, call, size, p50, p90, p99, on-cpu, off-cpu" },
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
	  .help = "sort the report by these fields, or by func" },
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
	{ NULL },
};
