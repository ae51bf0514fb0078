/* The columns to the left of replay's call tree. */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/output/output.h"

/* In the order in which they are printed. */
enum replay_field {
	FIELD_DURATION,
	FIELD_WAIT,
	FIELD_TID,
	FIELD_ADDRESS,
	FIELD_TIME,
	FIELD_DELTA,
	FIELD_ELAPSED,
	FIELD_TASK,
	FIELD_MODULE,
	REPLAY_FIELD_COUNT,
};

struct replay_fields {
	enum replay_field list[REPLAY_FIELD_COUNT];
	unsigned count;
	bool is_default; /* the duration and the tid alone */
	bool has_duration;
	const struct reader *reader;
};

/* What the columns of one line show. */
struct replay_row {
	const struct trace_task *task;
	const struct trace_function *function; /* NULL leaves the address and the module blank */
	uint64_t address;
	uint64_t time;
	uint64_t delta_ns;
	uint64_t duration_ns;
	uint64_t waited_ns;
	bool is_backtrace;
	bool is_mostly_overhead;
};

/* `text` is the value of -f, or NULL. With `has_range`, the default starts with the time. */
MUST_CHECK struct error *replay_fields_init(struct replay_fields *fields, const char *text,
					    const struct reader *reader, bool has_range);
/* Only checks the value of -f. */
MUST_CHECK struct error *replay_fields_check(const char *text);

/* Prints the titles without a newline, or nothing if there are no columns. */
void replay_fields_print_header(const struct replay_fields *fields, struct output *output);
/* Prints the columns and the bar after them. `row` is NULL for blank columns. */
void replay_fields_print(const struct replay_fields *fields, struct output *output,
			 const struct replay_row *row);
