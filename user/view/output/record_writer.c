#include "user/view/output/record_writer.h"

#include <inttypes.h>

#include "user/view/output/format.h"

/* Writes the separator and the key. Returns false if the value is to be left out, as for titles. */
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

void record_put_text(struct record_writer *writer, const char *key, const char *text)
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

void record_put_number(struct record_writer *writer, const char *key, uint64_t value)
{
	if (begin_cell(writer, key))
		output_decimal(writer->output, value);
}

void record_put_change(struct record_writer *writer, const char *key, int64_t value)
{
	if (begin_cell(writer, key))
		output_printf(writer->output, "%" PRId64, value);
}

void record_put_real(struct record_writer *writer, const char *key, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	if (begin_cell(writer, key))
		output_text(writer->output, g_ascii_formatd(text, sizeof(text), "%.6g", value));
}

void record_put_flag(struct record_writer *writer, const char *key, bool value)
{
	if (begin_cell(writer, key))
		output_text(writer->output, value ? "true" : "false");
}

void record_end(struct record_writer *writer)
{
	output_char(writer->output, writer->json ? '}' : '\n');
	writer->cells = 0;
	writer->records++;
	writer->titles_only = false;
}

struct record_writer records_begin(struct output *output, enum report_format format)
{
	bool json = format == REPORT_FORMAT_JSON;

	if (json)
		output_char(output, '[');
	return (struct record_writer){ .output = output, .json = json, .titles_only = !json };
}

void records_end(const struct record_writer *writer)
{
	if (writer->json)
		output_text(writer->output, "\n]\n");
}
