#include "user/view/text/replay_fields.h"

#include <inttypes.h>

#include "user/view/model/overhead.h"
#include "user/view/options/columns.h"
#include "user/view/output/format.h"

#define DEFAULT_FIELDS (COLUMN(FIELD_DURATION) | COLUMN(FIELD_TID))
#define ALL_FIELDS (COLUMN(REPLAY_FIELD_COUNT) - 1)
#define SECONDS_WIDTH 8

/* A title is as wide as its column. */
static const struct column columns[REPLAY_FIELD_COUNT] = {
	{ "duration", NULL, " DURATION " },
	{ "wait", NULL, "  WAITED  " },
	{ "tid", NULL, "   TID  " },
	{ "addr", NULL, "   ADDRESS  " },
	{ "time", NULL, "     TIMESTAMP    " },
	{ "delta", NULL, " TIMEDELTA" },
	{ "elapsed", NULL, "  ELAPSED " },
	{ "task", NULL, "      TASK NAME" },
	{ "module", NULL, "     MODULE NAME" },
};

/* "all" has the same columns as in uftrace, so it leaves out "wait". */
static const struct column_choice choice = { columns, ALL_FIELDS, DEFAULT_FIELDS,
					     ALL_FIELDS & ~COLUMN(FIELD_WAIT) };

struct error *replay_fields_check(const char *text)
{
	unsigned chosen;

	return columns_parse(&choice, text, &chosen);
}

struct error *replay_fields_init(struct replay_fields *fields, const char *text,
				 const struct reader *reader, bool has_range)
{
	unsigned chosen;

	*fields = (struct replay_fields){ .reader = reader };
	TRY(columns_parse(&choice, text, &chosen));
	if (has_range && (!text || *text == '+')) {
		fields->list[fields->count++] =
			reader_range_is_elapsed(reader) ? FIELD_ELAPSED : FIELD_TIME;
		chosen &= ~COLUMN(fields->list[0]);
	}
	fields->has_duration = chosen & COLUMN(FIELD_DURATION);
	fields->is_default = !fields->count && chosen == DEFAULT_FIELDS;
	for (unsigned i = 0; i < REPLAY_FIELD_COUNT; i++) {
		if (chosen & 1U << i)
			fields->list[fields->count++] = i;
	}
	return NULL;
}

static const char *heading(const struct replay_fields *fields, enum replay_field field)
{
	if (field == FIELD_ADDRESS && reader_word_size(fields->reader) == 4)
		return " ADDRESS";
	return columns[field].title;
}

void replay_fields_print_header(const struct replay_fields *fields, struct output *output)
{
	for (unsigned i = 0; i < fields->count; i++)
		output_printf(output, "%c%s", i ? ' ' : '#', heading(fields, fields->list[i]));
	if (fields->count)
		output_text(output, "   FUNCTION");
}

static void print_right_aligned(struct output *output, const char *text, size_t length,
				size_t width)
{
	output_repeat(output, ' ', width - MIN(width, length));
	output_bytes(output, text, length);
}

static void print_field(const struct replay_fields *fields, struct output *output,
			enum replay_field field, const struct replay_row *row)
{
	size_t width = strlen(heading(fields, field));
	uint64_t start = reader_start_time(fields->reader);
	char digits[DECIMAL_DIGITS_MAX + 1];

	if (!row || (!row->function && (field == FIELD_ADDRESS || field == FIELD_MODULE))) {
		output_repeat(output, ' ', width);
	} else if (field == FIELD_DURATION && row->is_backtrace) {
		output_text(output, " backtrace");
	} else if (field == FIELD_DURATION) {
		output_duration(output, row->duration_ns);
	} else if (field == FIELD_WAIT) {
		output_duration(output, row->waited_ns);
	} else if (field == FIELD_TID) {
		output_char(output, '[');
		print_right_aligned(output, digits, format_decimal(digits, row->task->tid) - digits,
				    width - strlen("[]"));
		output_char(output, ']');
	} else if (field == FIELD_ADDRESS) {
		print_right_aligned(output, digits,
				    g_snprintf(digits, sizeof(digits), "%" PRIx64, row->address),
				    width);
	} else if (field == FIELD_TIME) {
		output_timestamp(output, row->time, SECONDS_WIDTH);
	} else if (field == FIELD_DELTA) {
		output_duration(output, row->delta_ns);
	} else if (field == FIELD_ELAPSED) {
		output_duration(output, row->time - MIN(row->time, start));
	} else if (field == FIELD_TASK) {
		print_right_aligned(output, row->task->name, strlen(row->task->name), width);
	} else if (row->function) {
		const char *end;

		g_utf8_validate(row->function->module, strnlen(row->function->module, width), &end);
		print_right_aligned(output, row->function->module, end - row->function->module,
				    width);
	}
}

void replay_fields_print(const struct replay_fields *fields, struct output *output,
			 const struct replay_row *row)
{
	if (!fields->count)
		return;
	output_char(output, ' ');
	for (unsigned i = 0; i < fields->count; i++) {
		bool is_flagged =
			fields->list[i] == FIELD_DURATION && row && row->is_mostly_overhead;

		print_field(fields, output, fields->list[i], row);
		output_char(output, is_flagged ? OVERHEAD_SIGN : ' ');
	}
	output_text(output, "| ");
}
