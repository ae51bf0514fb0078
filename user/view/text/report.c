#include "user/view/text/report.h"

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/diff/call_threshold.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/report_data.h"
#include "user/view/text/report_histogram.h"
#include "user/view/text/report_text.h"
#include "user/view/text/sample_diff_text.h"
#include "user/view/text/sample_report.h"

#define OVERHEAD_NAMES_MAX 10

struct report {
	struct summary *base;
	struct summary *other; /* --diff */
	struct report_table *table;
	GPtrArray *histogram_rows; /* --hist: each function of that name */
	/* For a report of samples, these are set and the rest is NULL. */
	struct sample_profile *profile;
	struct sample_report *samples;
	/* For a diff of samples, these are. */
	struct sample_pair *pair;
	struct sample_diff *sample_diff;
	struct threshold *threshold; /* for either kind of diff */
};

static unsigned parts_needed(const struct report_table *table)
{
	if (table->options->by_task)
		return SUMMARY_TASKS;
	if (table->options->histogram_function || table->options->diff_threshold.is_set ||
	    (report_table_used_fields(table) & (REPORT_PERCENTILES | REPORT_DEVIATIONS)))
		return SUMMARY_FUNCTIONS | SUMMARY_HISTOGRAMS;
	return SUMMARY_FUNCTIONS;
}

static GPtrArray *find_rows(const struct function_stats *stats, const char *name)
{
	GPtrArray *found = g_ptr_array_new();
	const struct function_row *row;

	for (unsigned i = 0; (row = function_stats_row(stats, i)); i++) {
		if (function_answers_to(row->function, name))
			g_ptr_array_add(found, (void *)row);
	}
	return found;
}

static struct error *read_calls(struct report *report, const struct trace_source *source,
				const struct report_options *options)
{
	struct trace_source other = *source;

	other.directory = options->diff_directory;
	if (options->by_task + !!options->diff_directory + !!options->histogram_function > 1)
		return error_hint(error_new("--task, --diff and --hist exclude each other"),
				  "give one of them");
	TRY(report_table_new(options, &report->table));
	if (options->diff_threshold.is_set)
		TRY(call_threshold_check(report->table));
	TRY(summary_new(source, parts_needed(report->table), &report->base));
	if (other.directory)
		TRY(summary_new(&other, parts_needed(report->table), &report->other));
	if (options->histogram_function) {
		report->histogram_rows =
			find_rows(report->base->functions, options->histogram_function);
		if (!report->histogram_rows->len)
			return summary_no_such_function(report->base, options->histogram_function);
	} else {
		report_table_fill(report->table, report->base, report->other);
	}
	if (options->diff_threshold.is_set)
		TRY(call_threshold_apply(report->table, report->base, report->other,
					 &report->threshold));
	return NULL;
}

static struct error *compare_samples(struct report *report, const struct report_options *options)
{
	TRY(sample_diff_new(report->pair, options, &report->sample_diff));
	TRY(sample_report_check(options));
	if (options->diff_threshold.is_set)
		TRY(sample_diff_judge(report->sample_diff, &report->threshold));
	return NULL;
}

struct error *report_new(const struct trace_source *source, const struct report_options *options,
			 struct report **out)
{
	AUTO(report) struct report *report = g_new0(struct report, 1);

	TRY(options->diff_directory ? sample_pair_new(source, options, &report->pair)
				    : sample_profile_new(source, &report->profile));
	if (report->pair)
		TRY(compare_samples(report, options));
	else if (report->profile)
		TRY(sample_report_new(report->profile, options, &report->samples));
	else
		TRY(read_calls(report, source, options));
	*out = TAKE(report);
	return NULL;
}

void report_free(struct report *report)
{
	if (!report)
		return;
	threshold_free(report->threshold);
	sample_diff_free(report->sample_diff);
	sample_pair_free(report->pair);
	sample_report_free(report->samples);
	sample_profile_free(report->profile);
	g_clear_pointer(&report->histogram_rows, g_ptr_array_unref);
	report_table_free(report->table);
	summary_free(report->other);
	summary_free(report->base);
	g_free(report);
}

static void print_histograms(const struct report *report, struct output *output)
{
	for (unsigned i = 0; i < report->histogram_rows->len; i++) {
		output_text(output, i ? "\n" : "");
		report_histogram_print(output, report->histogram_rows->pdata[i],
				       report->base->gaps);
	}
}

static void print_calls(const struct report *report, struct output *output)
{
	enum report_format format = report->table->options->format;
	bool as_data = format >= REPORT_FORMAT_JSON;

	if (!as_data)
		damage_print(output, report->base->reader, 0);
	if (!as_data && report->other)
		damage_print(output, report->other->reader, 0);
	if (report->histogram_rows && as_data)
		report_data_print_histograms(output, format, report->histogram_rows,
					     report->base->gaps);
	else if (report->histogram_rows)
		print_histograms(report, output);
	else if (as_data)
		report_data_print(output, report->table);
	else
		report_text_print(output, report->table, report->base, report->other);
}

void report_print(const struct report *report, struct output *output)
{
	if (report->sample_diff)
		sample_diff_print(report->sample_diff, output);
	else if (report->samples)
		sample_report_print(report->samples, output);
	else
		print_calls(report, output);
}

static bool has_switches(const struct reader *reader)
{
	const struct trace_function *function;

	for (unsigned i = 0; (function = reader_function(reader, i)); i++) {
		if (function_is_off_cpu(function))
			return true;
	}
	return false;
}

static void warn_of_overhead(const struct report_table *table, const struct summary *summary,
			     enum diff_column side)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned count = 0;

	if ((report_table_used_fields(table) & COLUMN(REPORT_OVERHEAD)) &&
	    !reader_cost(summary->reader).per_call_ns)
		notice("%s has no estimate of what tracing cost", summary->directory);
	ARRAY_FOREACH (const struct report_row, row, table->rows) {
		unsigned percent = report_row_overhead(row, side);

		if (percent && count++ < OVERHEAD_NAMES_MAX)
			g_string_append_printf(
				names, "%s%s (%u%%)", names->len ? ", " : "",
				row->function ? function_label(row->function) : row->name, percent);
	}
	if (count > OVERHEAD_NAMES_MAX)
		g_string_append_printf(names, " and %u more", count - OVERHEAD_NAMES_MAX);
	if (count)
		notice("%s: tracing the calls beneath took most of the CPU time of %s; -f +overhead shows how much",
		       summary->directory, names->str);
}

static void warn_about(const struct report_table *table, const struct summary *summary,
		       enum diff_column side)
{
	warn_of_overhead(table, summary, side);
	if (table->options->fields && (table->fields & REPORT_CPU_FIELDS) &&
	    !has_switches(summary->reader))
		notice("%s has no schedule events, so all its time counts as on the CPU",
		       summary->directory);
	summary_warn(summary);
}

unsigned report_gaps(const struct report *report)
{
	if (report->sample_diff)
		return sample_diff_gaps(report->sample_diff);
	if (report->samples)
		return sample_report_gaps(report->samples);
	unsigned gaps = report->base->gaps | report->table->gaps;

	ARRAY_FOREACH (const struct report_row, row, report->table->rows)
		gaps |= row->gaps;
	if (report->histogram_rows) {
		POINTERS_FOREACH (const struct function_row, row, report->histogram_rows)
			gaps |= row->gaps;
	}
	return gaps;
}

void report_warn(const struct report *report)
{
	if (report->sample_diff)
		sample_diff_warn(report->sample_diff);
	else if (report->samples)
		sample_report_warn(report->samples);
	else
		warn_about(report->table, report->base, DIFF_COLUMN_BASE);
	if (report->other)
		warn_about(report->table, report->other, DIFF_COLUMN_OTHER);
	if (report->table && report->table->rows->len && report->table->fields &&
	    report->table->options->format < REPORT_FORMAT_JSON)
		gaps_explain_signs(report_gaps(report));
	if (report->threshold)
		threshold_tell(report->threshold);
}

bool report_has_regression(const struct report *report)
{
	return report->threshold && threshold_is_exceeded(report->threshold);
}
