#include "user/view/text/report_text.h"

#include <inttypes.h>
#include <math.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"

#define TID_WIDTH 6
#define NAME_RULE_WIDTH 20
#define TASK_NAME_WIDTH 16
#define CHANGE_WIDTH 11
#define PERCENT_WIDTH 8
#define COUNT_CHANGE_WIDTH 9
#define LARGEST_PERCENT 999.99
#define NOTABLE_PERCENT 3
#define LARGE_PERCENT 30

static int gap_width(const struct report_options *options)
{
	return options->diff_directory ? 3 : 2;
}

static int field_width(const struct report_options *options, enum report_field field)
{
	if (!options->diff_directory)
		return field == REPORT_TID ? TID_WIDTH : DURATION_WIDTH;
	if (!options->diff_policy.full)
		return CHANGE_WIDTH;
	bool wide = report_field_is_time(field) && !options->diff_policy.percent;

	return 2 * (DURATION_WIDTH + 2) + (wide ? CHANGE_WIDTH : PERCENT_WIDTH);
}

static void print_titles(struct output *output, const struct report_table *table)
{
	const struct report_options *options = table->options;
	bool full_diff = options->diff_directory && options->diff_policy.full;
	int gap = gap_width(options);

	for (unsigned field = 0; columns_next(table->fields, &field); field++) {
		g_autofree char *title =
			g_strconcat(report_columns[field].title, full_diff ? " (diff)" : "", NULL);

		output_printf(output, "%*s", gap + field_width(options, field), title);
	}
	output_printf(output, "%*s%s%s\n", gap, "", options->by_task ? "Task name" : "Function",
		      options->srcline && !options->by_task ? " [Source]" : "");
	for (unsigned field = 0; columns_next(table->fields, &field); field++) {
		output_repeat(output, ' ', gap);
		output_repeat(output, '=', field_width(options, field));
	}
	output_repeat(output, ' ', gap);
	output_repeat(output, '=', NAME_RULE_WIDTH);
	output_char(output, '\n');
}

/* Right-aligns `text`, in red tones for growth and blue ones for shrinkage. */
static void print_change(struct output *output, const char *text, int width, double percent)
{
	bool notable = fabs(percent) > NOTABLE_PERCENT;

	output_repeat(output, ' ', MAX(width - (int)strlen(text), 0));
	if (fabs(percent) > LARGE_PERCENT)
		output_color(output, percent > 0 ? ANSI_RED : ANSI_BLUE);
	else if (notable)
		output_color(output, percent > 0 ? ANSI_MAGENTA : ANSI_CYAN);
	output_text(output, text);
	if (notable)
		output_color(output, ANSI_RESET);
}

static char *describe_time_change(const struct report_row *row, enum report_field field,
				  bool as_percent)
{
	uint64_t base = row->values[DIFF_COLUMN_BASE][field];
	uint64_t other = row->values[DIFF_COLUMN_OTHER][field];

	if (as_percent && (!base || !other))
		return g_strdup("N/A ");
	if (as_percent)
		return g_strdup_printf("%+.2f%%",
				       MIN(report_row_change(row, field, true), LARGEST_PERCENT));
	if (base == other)
		return g_strdup("0 us");
	g_autofree char *amount = duration_text(MAX(base, other) - MIN(base, other));

	return g_strconcat(other > base ? "+" : "-", amount, NULL);
}

static void print_diff_field(struct output *output, const struct diff_policy *policy,
			     const struct report_row *row, enum report_field field)
{
	bool is_time = report_field_is_time(field);
	int width = CHANGE_WIDTH;
	g_autofree char *change =
		is_time ? describe_time_change(row, field, policy->percent)
			: g_strdup_printf("%+.0f", report_row_change(row, field, false));

	for (int side = DIFF_COLUMN_BASE; policy->full && side <= DIFF_COLUMN_OTHER; side++) {
		uint64_t value = row->values[side][field];

		if (!is_time)
			output_printf(output, "%*" PRIu64, DURATION_WIDTH - side, value);
		else if (value)
			output_duration(output, value);
		else
			output_printf(output, "%*s", DURATION_WIDTH, "-");
		output_text(output, "  ");
	}
	if (policy->full && !is_time)
		width = COUNT_CHANGE_WIDTH;
	else if (policy->full && policy->percent)
		width = PERCENT_WIDTH;
	print_change(output, change, width, report_row_change(row, field, true));
}

void report_text_source(struct output *output, const struct trace_function *function)
{
	if (!function || !function->source_file)
		return;
	g_autofree char *source =
		g_strdup_printf("%s:%u", function->source_file, function->source_line);

	/* The label may already show it, to tell apart two functions of one name. */
	if (g_strcmp0(source, function_place(function)) == 0)
		return;
	output_color(output, ANSI_GRAY);
	output_printf(output, " [%s]", source);
	output_color(output, ANSI_RESET);
}

/* Returns the field that the row's flag follows, as a set. It is empty if there is no flag. */
static unsigned flagged_field(const struct report_table *table, const struct report_row *row)
{
	unsigned totals = table->fields & REPORT_TOTAL_FIELDS;

	if (!report_row_is_mostly_overhead(row, DIFF_COLUMN_BASE) &&
	    !report_row_is_mostly_overhead(row, DIFF_COLUMN_OTHER))
		return 0;
	return totals & -totals;
}

/* A flag takes the first column of the gap after its figure. */
static void print_figures(struct output *output, const struct report_table *table,
			  const struct report_row *row)
{
	const struct report_options *options = table->options;
	int gap = gap_width(options);

	for (unsigned field = 0; columns_next(table->fields, &field); field++) {
		uint64_t value = row->values[DIFF_COLUMN_BASE][field];
		bool is_self = field >= REPORT_SELF && field <= REPORT_SELF_MAX;

		output_repeat(output, ' ', gap);
		if (options->diff_directory)
			print_diff_field(output, &options->diff_policy, row, field);
		else if (is_self)
			output_self_time(output, value, row->overhead_ns[DIFF_COLUMN_BASE]);
		else if (report_field_is_time(field))
			output_duration(output, value);
		else if (COLUMN(field) & REPORT_DEVIATIONS)
			output_printf(output, "%*.2f%%", DURATION_WIDTH - 1,
				      100.0 * value / STDV_SCALE);
		else
			output_printf(output, "%*" PRIu64, field_width(options, field), value);
		gap = gap_width(options);
		if (flagged_field(table, row) == COLUMN(field)) {
			output_char(output, OVERHEAD_SIGN);
			gap--;
		}
	}
	if (table->fields && gaps_sign(row->gaps) != ' ') {
		output_char(output, gaps_sign(row->gaps));
		gap--;
	}
	output_repeat(output, ' ', MAX(gap, 1));
}

void report_text_row(struct output *output, const struct report_table *table,
		     const struct report_row *row)
{
	const struct report_options *options = table->options;

	print_figures(output, table, row);
	output_printf(output, "%-*s", options->by_task ? TASK_NAME_WIDTH : 0, row->name);
	if (row->place)
		output_printf(output, " [%s]", row->place);
	if (options->srcline)
		report_text_source(output, row->function);
	if (!(row->gaps & GAP_PART_WATCHED))
		return;
	output_text(output, " (watched ");
	output_watched_share(output, row->unwatched_ns[DIFF_COLUMN_BASE],
			     table->recorded_ns[DIFF_COLUMN_BASE]);
	if (options->diff_directory) {
		output_text(output, " and ");
		output_watched_share(output, row->unwatched_ns[DIFF_COLUMN_OTHER],
				     table->recorded_ns[DIFF_COLUMN_OTHER]);
	}
	output_text(output, " of the time)");
}

static void print_origin(struct output *output, const char *label, const struct summary *summary)
{
	g_autofree char *directory = text_printable(summary->directory);

	output_printf(output, "#  %s: %s\t(from %s)\n", label, directory,
		      reader_info(summary->reader, "cmdline") ?: "an unknown command");
}

void report_text_print(struct output *output, const struct report_table *table,
		       const struct summary *base, const struct summary *other)
{
	bool has_flags = false;

	if (other) {
		/* Scripts written for uftrace look for this heading. */
		output_text(output, "#\n# uftrace diff\n");
		print_origin(output, "[0] base", base);
		print_origin(output, "[1] diff", other);
		output_text(output, "#\n");
	}
	if (table->fields)
		print_titles(output, table);
	ARRAY_FOREACH (struct report_row, row, table->rows) {
		report_text_row(output, table, row);
		output_char(output, '\n');
		has_flags |= flagged_field(table, row) != 0;
	}
	if (has_flags)
		overhead_explain_sign(output);
}
