/* Pairs the ends of spans and times them, for the reader and for the recorder. */
#pragma once

#include "user/base/auto.h"
#include "user/trace/common/details.h"

/* Where and when one end of a span lies. */
struct span_edge {
	int pid;
	int tid;
	uint64_t time;
	uint64_t waited_ns; /* how long the thread has waited for the tracer so far */
};

struct span_table;
/* `free_note` may be NULL. */
struct span_table *span_table_new(GDestroyNotify free_note);
void span_table_free(struct span_table *table);
DEFINE_AUTO(span_table)

/* The table keeps `note` until the span ends. */
void span_table_begin(struct span_table *table, struct span_edge edge,
		      const struct named_event *event, void *note);
/*
 * Sets the times of an end, unless it is unseen, and hands over the note of its begin. Returns NULL
 * if the span has no open begin, as one that was written whole has not.
 */
void *span_table_end(struct span_table *table, struct span_edge edge, struct named_event *event);
/* How many spans are open. */
size_t span_table_size(const struct span_table *table);
