/*
 * How a call graph is laid out, for text and for the TUI. An only child stands right below its
 * parent; siblings are indented and joined by lines.
 */
#pragma once

#include "user/view/model/call_graph.h"
#include "user/view/options/columns.h"
#include "user/view/output/output.h"

enum graph_field {
	GRAPH_TOTAL,
	GRAPH_SELF,
	GRAPH_ADDRESS, /* this and the next six are only for calls */
	GRAPH_TOTAL_AVG,
	GRAPH_TOTAL_MAX,
	GRAPH_TOTAL_MIN,
	GRAPH_SELF_AVG,
	GRAPH_SELF_MAX,
	GRAPH_SELF_MIN,
	GRAPH_TID, /* only for tasks */
};

/* The fields that tell of single calls, which samples cannot. */
#define GRAPH_SPREAD_FIELDS (COLUMN(GRAPH_TID) - COLUMN(GRAPH_TOTAL_AVG))

extern const struct column_choice graph_column_choice, graph_task_column_choice;

/* The figures of one line. */
struct graph_cells {
	uint64_t values[GRAPH_TID + 1];
	unsigned gaps;
	bool is_estimate;
	uint64_t overhead_ns;
	unsigned blanks; /* the fields that have no value */
};

/* The pieces of the guides, the lines that join siblings. Each is three columns wide. */
struct graph_guides {
	const char *through;
	const char *branch;
	const char *last_branch;
};

extern const struct graph_guides graph_ascii_guides;

struct graph_layout;
/* For the subtree of `top`, a node of `graph`. */
struct graph_layout *graph_layout_new(const struct call_graph *graph, const struct call_node *top);
void graph_layout_free(struct graph_layout *layout);
DEFINE_AUTO(graph_layout)

/* Whether a line with nothing but guides comes before the node. */
bool graph_layout_has_spacer(const struct graph_layout *layout, const struct call_node *node);
/* Writes what stands left of the node's name, or with `spacer` the guides of the line before it. */
void graph_layout_indent(struct graph_layout *layout, struct output *output,
			 const struct graph_guides *guides, const struct call_node *node,
			 bool spacer);

/*
 * These write a line's columns, or blanks for NULL. They write nothing if `fields` is empty. They
 * return whether the total was flagged as mostly overhead.
 */
bool graph_print_cells(struct output *output, unsigned fields, const struct graph_cells *cells);
bool graph_print_fields(struct output *output, unsigned fields, const struct call_node *node);
/* Writes "(CALLS) " before a name, or "(~) " for an estimate, since samples count no calls. */
void graph_print_calls(struct output *output, const struct call_node *node);
/* Writes the titles between `before` and `after`, or nothing at all if `fields` is empty. */
void graph_print_titles(struct output *output, const char *before, unsigned fields,
			const char *after);
