/* Parses a trace's `info` and `default.opts` files. */
#pragma once

#include "user/trace/parse/files.h"

struct trace_header {
	uint64_t features;
	unsigned word_size;
	uint64_t min_time_ns; /* the -t it was recorded with */
	bool is_ours;	      /* bputrace recorded it */
	GHashTable *values;
};

/* Also sets files->swapped. */
MUST_CHECK struct error *trace_header_new(struct trace_files *files, struct trace_header **out);
void trace_header_free(struct trace_header *header);
DEFINE_AUTO(trace_header)

/* Returns the printable value of a line of `info`, or NULL. */
const char *trace_header_value(const struct trace_header *header, const char *key);
