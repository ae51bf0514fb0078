/* The figures that top shows for one stretch of time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/auto.h"

enum top_key {
	TOP_CALLS,
	TOP_TOTAL,
	TOP_SELF,
	TOP_P99,
	TOP_NAME,
};

struct top_row {
	const char *name;
	uint64_t values[TOP_NAME];
	uint64_t overhead_ns;  /* the part of its total that tracing took */
	uint64_t unwatched_ns; /* of the table's recorded_ns */
};

struct top_table {
	/* These two count from the start of top. */
	uint64_t start_ns;
	uint64_t end_ns;
	bool is_whole_run;
	uint64_t recorded_ns; /* the stretch, as far as the governor has accounted for it */
	uint64_t lost_calls;
	char *muted; /* the names of functions, or NULL */
	GArray *rows;
};

struct top_table *top_table_new(void);
void top_table_free(struct top_table *table);
DEFINE_AUTO(top_table)

void top_table_sort(struct top_table *table, enum top_key key);
