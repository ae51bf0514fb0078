#include "user/view/text/top_table.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/view/options/columns.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"

#define CELL_WIDTH (DURATION_WIDTH + 2)

static const struct column top_columns[] = {
	[TOP_CALLS] = { "call", "calls", "Calls" },  [TOP_TOTAL] = { "total", NULL, "Total time" },
	[TOP_SELF] = { "self", NULL, "Self time" },  [TOP_P99] = { "p99", NULL, "Total p99" },
	[TOP_NAME] = { "func", "name", "Function" },
};

struct error *top_key_parse(const char *text, enum top_key *out)
{
	struct column_choice choice = { top_columns, .allowed = COLUMN(TOP_NAME + 1) - 1 };
	int key = text ? columns_find(&choice, text) : TOP_TOTAL;

	if (key < 0) {
		g_autofree char *list = columns_list(&choice);

		return error_hint(error_new("-s: '%s' is not a sort key here", text),
				  "use one of %s", list);
	}
	*out = key;
	return NULL;
}

static double per_second(const struct top_table *table, uint64_t count)
{
	return (double)count * NS_PER_SEC / MAX(table->end_ns - table->start_ns, 1);
}

static bool is_flagged(const struct top_row *row)
{
	return is_mostly_overhead(row->values[TOP_TOTAL], row->overhead_ns);
}

static bool has_flags(const struct top_table *table)
{
	ARRAY_FOREACH (const struct top_row, row, table->rows) {
		if (is_flagged(row))
			return true;
	}
	return false;
}

void top_print_status(struct output *output, const struct top_table *table)
{
	if (table->is_whole_run)
		output_printf(output, "whole run, %.1f s", (double)table->end_ns / NS_PER_SEC);
	else
		output_printf(output, "%.1f s to %.1f s", (double)table->start_ns / NS_PER_SEC,
			      (double)table->end_ns / NS_PER_SEC);
	if (!table->rows->len)
		output_text(output, "; no calls");
	if (table->lost_calls)
		output_printf(output, "; %" PRIu64 " %s lost", table->lost_calls,
			      table->lost_calls == 1 ? "call" : "calls");
	if (table->muted)
		output_printf(output, "; probes muted in %s", table->muted);
	if (has_flags(table))
		output_text(output, "; " OVERHEAD_LEGEND);
}

void top_print_titles(struct output *output, int marked)
{
	output_printf(output, "%*s", CELL_WIDTH, "Calls/s");
	for (int key = 0; key < TOP_NAME; key++)
		output_printf(output, "%*s%s", CELL_WIDTH - (int)strlen(top_columns[key].title),
			      key == marked ? "*" : "", top_columns[key].title);
	output_printf(output, " %c%s", marked == TOP_NAME ? '*' : ' ', top_columns[TOP_NAME].title);
}

void top_print_row(struct output *output, const struct top_table *table, unsigned index)
{
	const struct top_row *row = &g_array_index(table->rows, struct top_row, index);

	output_printf(output, "%*.1f%*" PRIu64, CELL_WIDTH,
		      per_second(table, row->values[TOP_CALLS]), CELL_WIDTH,
		      row->values[TOP_CALLS]);
	for (int key = TOP_TOTAL; key < TOP_NAME; key++) {
		output_char(output, key == TOP_TOTAL + 1 && is_flagged(row) ? OVERHEAD_SIGN : ' ');
		output_char(output, ' ');
		/* A time is always two words, so that a script can split the line on spaces. */
		if (row->values[key])
			output_duration(output, row->values[key]);
		else
			output_printf(output, "%*s", DURATION_WIDTH,
				      key == TOP_P99 ? "- us" : "0.000 us");
	}
	output_printf(output, "  %s", row->name);
	if (!row->unwatched_ns)
		return;
	output_text(output, " (watched ");
	output_watched_share(output, row->unwatched_ns, table->recorded_ns);
	output_text(output, " of the time)");
}

void top_print_table(struct output *output, const struct top_table *table)
{
	output_text(output, "# ");
	top_print_status(output, table);
	output_char(output, '\n');
	if (table->rows->len) {
		top_print_titles(output, -1);
		output_char(output, '\n');
	}
	for (unsigned i = 0; i < table->rows->len; i++) {
		top_print_row(output, table, i);
		output_char(output, '\n');
	}
	output_char(output, '\n');
}
