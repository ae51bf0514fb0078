/* The sorted rows of a report, for text, JSON, CSV and the TUI alike. */
#pragma once

#include "user/view/model/summary.h"
#include "user/view/options/columns.h"
#include "user/view/options/report_options.h"

/* In the order of the columns. */
enum report_field {
	REPORT_TOTAL,
	REPORT_TOTAL_AVG,
	REPORT_TOTAL_MIN,
	REPORT_TOTAL_MAX,
	REPORT_SELF,
	REPORT_SELF_AVG,
	REPORT_SELF_MIN,
	REPORT_SELF_MAX,
	REPORT_CALLS,
	REPORT_SIZE,
	REPORT_TOTAL_STDV, /* these two are shares of the mean, in units of 1 / STDV_SCALE */
	REPORT_SELF_STDV,
	REPORT_P50,
	REPORT_P90,
	REPORT_P99,
	REPORT_ON_CPU,
	REPORT_OFF_CPU,
	REPORT_OVERHEAD,
	REPORT_TID,
	REPORT_TASK_CALLS,
	REPORT_FIELD_COUNT,
	REPORT_NAME = REPORT_FIELD_COUNT, /* only a sort key */
};

#define REPORT_FUNCTION_FIELDS (COLUMN(REPORT_TID) - 1)
#define REPORT_USUAL_FIELDS (COLUMN(REPORT_TOTAL) | COLUMN(REPORT_SELF) | COLUMN(REPORT_CALLS))
#define REPORT_PERCENTILES (COLUMN(REPORT_P50) | COLUMN(REPORT_P90) | COLUMN(REPORT_P99))
#define REPORT_DEVIATIONS (COLUMN(REPORT_TOTAL_STDV) | COLUMN(REPORT_SELF_STDV))
#define STDV_SCALE 10000
#define REPORT_CPU_FIELDS (COLUMN(REPORT_ON_CPU) | COLUMN(REPORT_OFF_CPU))
/* The fields that include the overhead. */
#define REPORT_TOTAL_FIELDS ((COLUMN(REPORT_SELF) - 1) | REPORT_PERCENTILES | COLUMN(REPORT_ON_CPU))

extern const struct column report_columns[];
bool report_field_is_time(enum report_field field);

struct report_row {
	const char *name;
	const struct trace_function *function;	/* NULL for a task */
	uint64_t values[2][REPORT_FIELD_COUNT]; /* by DIFF_COLUMN_BASE and DIFF_COLUMN_OTHER */
	const char *place;	  /* what tells it from another function of its name, or NULL */
	uint64_t unwatched_ns[2]; /* of the table's recorded_ns */
	uint64_t overhead_ns[2];  /* in the total and in no self time; 0 without record costs */
	const struct function_row *sources[2]; /* NULL for a task, or where a trace lacks it */
	bool has_callees[2];
	bool regressed; /* by --diff-threshold */
	unsigned gaps;
};

struct report_table {
	const struct report_options *options;
	unsigned fields;
	GArray *sort_keys;	 /* enum report_field; never empty */
	GArray *rows;		 /* struct report_row */
	unsigned gaps;		 /* of the whole traces, so every row has them */
	bool has_record_costs;	 /* on either side */
	uint64_t recorded_ns[2]; /* by side; 0 if the governor gave nothing up there */
};

/* Checks the options, so that a mistake shows before a long trace is read. */
MUST_CHECK struct error *report_table_new(const struct report_options *options,
					  struct report_table **out);
void report_table_free(struct report_table *table);
DEFINE_AUTO(report_table)

/* The fields that are shown or sorted by. */
unsigned report_table_used_fields(const struct report_table *table);
/* Adds the rows and sorts them. They point into the summaries. `other` is NULL except in a diff. */
void report_table_fill(struct report_table *table, const struct summary *base,
		       const struct summary *other);
void report_table_sort_by(struct report_table *table, enum report_field key);

bool report_row_is_mostly_overhead(const struct report_row *row, enum diff_column side);
/* Returns the percentage of its CPU time that the probes beneath it took, or 0 if at most half. */
unsigned report_row_overhead(const struct report_row *row, enum diff_column side);
/* Returns the change from the base to the other trace. The percentage is 0 if the base is 0. */
double report_row_change(const struct report_row *row, enum report_field field, bool percent);
