#include "user/view/text/report_data.h"

#include "user/base/containers.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/report_histogram.h"

static char *key_of(const char *prefix, enum report_field field)
{
	bool is_calls = field == REPORT_CALLS || field == REPORT_TASK_CALLS;
	const char *unit = report_field_is_time(field)	       ? "_ns"
			   : COLUMN(field) & REPORT_DEVIATIONS ? "_percent"
							       : "";

	return g_strdelimit(
		g_strconcat(prefix, is_calls ? "calls" : report_columns[field].name, unit, NULL),
		"-", '_');
}

static void put_field(struct record_writer *writer, const struct report_row *row,
		      enum report_field field, bool is_diff)
{
	uint64_t base = row->values[DIFF_COLUMN_BASE][field];
	uint64_t other = row->values[DIFF_COLUMN_OTHER][field];
	g_autofree char *key = key_of(is_diff ? "base_" : "", field);

	if (COLUMN(field) & REPORT_DEVIATIONS)
		return record_put_real(writer, key, 100.0 * base / STDV_SCALE);
	record_put_number(writer, key, base);
	if (is_diff) {
		g_autofree char *other_key = key_of("other_", field);
		g_autofree char *change_key = key_of("change_", field);

		record_put_number(writer, other_key, other);
		record_put_change(writer, change_key, (int64_t)(other - base));
	}
}

/* Only for a trace in which the governor gave something up. */
static void put_coverage(struct record_writer *writer, const struct report_table *table,
			 const struct report_row *row)
{
	static const char *const prefixes[] = { "base_", "other_" };

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		const char *prefix = table->options->diff_directory ? prefixes[side] : "";
		g_autofree char *watched = g_strconcat(prefix, "watched_ns", NULL);
		g_autofree char *recorded = g_strconcat(prefix, "recorded_ns", NULL);

		if (!table->recorded_ns[side])
			continue;
		record_put_number(writer, watched,
				  table->recorded_ns[side] - row->unwatched_ns[side]);
		record_put_number(writer, recorded, table->recorded_ns[side]);
	}
}

static void put_overhead_flags(struct record_writer *writer, const struct report_row *row,
			       bool is_diff)
{
	record_put_flag(writer, is_diff ? "base_mostly_overhead" : "mostly_overhead",
			report_row_is_mostly_overhead(row, DIFF_COLUMN_BASE));
	if (is_diff)
		record_put_flag(writer, "other_mostly_overhead",
				report_row_is_mostly_overhead(row, DIFF_COLUMN_OTHER));
}

static void put_row(struct record_writer *writer, const struct report_table *table,
		    const struct report_row *row)
{
	const struct report_options *options = table->options;

	record_put_text(writer, options->by_task ? "task" : "function", row->name);
	for (unsigned field = 0; columns_next(table->fields & ~COLUMN(REPORT_OVERHEAD), &field);
	     field++)
		put_field(writer, row, field, options->diff_directory);
	if (options->srcline && !options->by_task) {
		record_put_text(writer, "file", row->function ? row->function->source_file : NULL);
		record_put_number(writer, "line", row->function ? row->function->source_line : 0);
	}
	/* The overhead comes last, so that the other figures keep their columns without it. */
	if (table->fields & COLUMN(REPORT_OVERHEAD))
		put_field(writer, row, REPORT_OVERHEAD, options->diff_directory);
	if (!options->by_task)
		record_put_text(writer, "place", row->place);
	gaps_put(writer, row->gaps);
	put_coverage(writer, table, row);
	if (table->has_record_costs && (table->fields & REPORT_TOTAL_FIELDS))
		put_overhead_flags(writer, row, options->diff_directory);
	if (options->diff_threshold.is_set)
		record_put_flag(writer, "regressed", row->regressed);
	record_end(writer);
}

void report_data_print(struct output *output, const struct report_table *table)
{
	struct record_writer writer = records_begin(output, table->options->format);

	if (writer.titles_only)
		put_row(&writer, table, &(struct report_row){ 0 });
	ARRAY_FOREACH (struct report_row, row, table->rows)
		put_row(&writer, table, row);
	/* A damaged trace with no calls gets one empty row, to carry the caveat. */
	if (!table->rows->len && (table->gaps & GAP_DAMAGE))
		put_row(&writer, table, &(struct report_row){ .gaps = table->gaps });
	records_end(&writer);
}

static void put_bin(struct record_writer *writer, const struct latency_bin *bin, const char *place,
		    unsigned gaps)
{
	record_put_number(writer, "from_ns", bin->from_ns);
	record_put_number(writer, "below_ns", bin->below_ns);
	record_put_number(writer, "calls", bin->calls);
	record_put_text(writer, "place", place);
	gaps_put(writer, gaps);
	record_end(writer);
}

void report_data_print_histograms(struct output *output, enum report_format format,
				  const GPtrArray *rows, unsigned trace_gaps)
{
	struct record_writer writer = records_begin(output, format);

	if (writer.titles_only)
		put_bin(&writer, &(struct latency_bin){ 0 }, NULL, 0);
	POINTERS_FOREACH (const struct function_row, row, rows) {
		g_autoptr(GArray) bins = report_histogram_bins(row);

		ARRAY_FOREACH (struct latency_bin, bin, bins)
			put_bin(&writer, bin, function_place(row->function),
				row->gaps | trace_gaps);
	}
	records_end(&writer);
}
