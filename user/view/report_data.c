#include "user/view/report_data.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/view/format.h"
#include "user/view/report_histogram.h"

/* Writes records cell by cell, so that one function gives a record's titles and its values. */
struct record_writer {
	struct output *output;
	bool json;
	bool titles_only;
	unsigned cells;
	unsigned records;
};

/* Returns whether the value is to follow. */
static bool begin_cell(struct record_writer *writer, const char *key)
{
	if (writer->cells++)
		output_text(writer->output, writer->json ? ", " : ",");
	else if (writer->json)
		output_text(writer->output, writer->records ? ",\n  {" : "\n  {");
	if (writer->json)
		output_printf(writer->output, "\"%s\": ", key);
	else if (writer->titles_only)
		output_text(writer->output, key);
	return !writer->titles_only;
}

static void put_text(struct record_writer *writer, const char *key, const char *text)
{
	if (!begin_cell(writer, key))
		return;
	if (!writer->json)
		output_csv_cell(writer->output, text ?: "");
	else if (text)
		output_json_string(writer->output, text);
	else
		output_text(writer->output, "null");
}

static void put_number(struct record_writer *writer, const char *key, uint64_t value)
{
	if (begin_cell(writer, key))
		output_decimal(writer->output, value);
}

static void put_change(struct record_writer *writer, const char *key, int64_t value)
{
	if (begin_cell(writer, key))
		output_printf(writer->output, "%" PRId64, value);
}

static void end_record(struct record_writer *writer)
{
	output_char(writer->output, writer->json ? '}' : '\n');
	writer->cells = 0;
	writer->records++;
	writer->titles_only = false;
}

/* For CSV, the first record written is taken for its titles. */
static struct record_writer begin_records(struct output *output, enum report_format format)
{
	bool json = format == REPORT_FORMAT_JSON;

	if (json)
		output_char(output, '[');
	return (struct record_writer){ .output = output, .json = json, .titles_only = !json };
}

static void end_records(const struct record_writer *writer)
{
	if (writer->json)
		output_text(writer->output, "\n]\n");
}

static char *key_of(const char *prefix, enum report_field field)
{
	bool is_calls = field == REPORT_CALLS || field == REPORT_TASK_CALLS;

	return g_strdelimit(g_strconcat(prefix, is_calls ? "calls" : report_columns[field].name,
					report_field_is_time(field) ? "_ns" : "", NULL),
			    "-", '_');
}

static void put_field(struct record_writer *writer, const struct report_row *row,
		      enum report_field field, bool is_diff)
{
	uint64_t base = row->values[DIFF_COLUMN_BASE][field];
	uint64_t other = row->values[DIFF_COLUMN_OTHER][field];
	g_autofree char *key = key_of(is_diff ? "base_" : "", field);

	put_number(writer, key, base);
	if (is_diff) {
		g_autofree char *other_key = key_of("other_", field);
		g_autofree char *change_key = key_of("change_", field);

		put_number(writer, other_key, other);
		put_change(writer, change_key, (int64_t)(other - base));
	}
}

static void put_row(struct record_writer *writer, const struct report_table *table,
		    const struct report_row *row)
{
	const struct report_options *options = table->options;

	put_text(writer, options->by_task ? "task" : "function", row->name);
	for (unsigned field = 0; columns_next(table->fields, &field); field++)
		put_field(writer, row, field, options->diff_directory);
	if (options->srcline && !options->by_task) {
		put_text(writer, "file", row->function ? row->function->source_file : NULL);
		put_number(writer, "line", row->function ? row->function->source_line : 0);
	}
	end_record(writer);
}

void report_data_print(struct output *output, const struct report_table *table)
{
	struct record_writer writer = begin_records(output, table->options->format);

	if (writer.titles_only)
		put_row(&writer, table, &(struct report_row){ 0 });
	ARRAY_FOREACH (struct report_row, row, table->rows)
		put_row(&writer, table, row);
	end_records(&writer);
}

static void put_bin(struct record_writer *writer, const struct latency_bin *bin)
{
	put_number(writer, "from_ns", bin->from_ns);
	put_number(writer, "below_ns", bin->below_ns);
	put_number(writer, "calls", bin->calls);
	end_record(writer);
}

void report_data_print_histogram(struct output *output, enum report_format format,
				 const struct function_row *row)
{
	struct record_writer writer = begin_records(output, format);
	g_autoptr(GArray) bins = report_histogram_bins(row);

	if (writer.titles_only)
		put_bin(&writer, &(struct latency_bin){ 0 });
	ARRAY_FOREACH (struct latency_bin, bin, bins)
		put_bin(&writer, bin);
	end_records(&writer);
}
