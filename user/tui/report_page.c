#include "user/base/text.h"
#include "user/tui/pages.h"
#include "user/view/output/format.h"
#include "user/view/text/report_text.h"

struct report_page {
	struct page page;
	const struct summary *summary;
	struct report_table *table;
};

static struct report_table *table_of(struct page *page)
{
	return ((struct report_page *)page)->table;
}

static const struct report_row *row_at(struct page *page, unsigned row)
{
	return &g_array_index(table_of(page)->rows, struct report_row, row);
}

static enum report_field sort_key(struct page *page)
{
	return g_array_index(table_of(page)->sort_keys, enum report_field, 0);
}

static void print_title(struct page *page, struct output *output)
{
	for (unsigned field = 0; columns_next(table_of(page)->fields, &field); field++) {
		bool counts_samples =
			field == REPORT_CALLS && ((struct report_page *)page)->summary->profile;
		g_autofree char *title =
			g_ascii_strup(counts_samples ? "Samples" : report_columns[field].title, -1);

		output_printf(output, "%*s%s", DURATION_WIDTH + 2 - (int)strlen(title),
			      field == sort_key(page) ? "*" : "", title);
	}
	output_printf(output, " %cFUNCTION", sort_key(page) == REPORT_NAME ? '*' : ' ');
}

static void print_line(struct page *page, unsigned row, struct output *output)
{
	report_text_row(output, table_of(page), row_at(page, row));
}

static void print_status(struct page *page, struct output *output)
{
	g_autofree char *directory =
		text_printable(((struct report_page *)page)->summary->directory);

	output_printf(output, "report: %s (%u %s)", directory, page->rows,
		      page->rows == 1 ? "function" : "functions");
}

static const struct trace_function *current_function(struct page *page)
{
	return row_at(page, page->cursor)->function;
}

static void take_key(struct page *page, int key)
{
	unsigned keys = table_of(page)->fields | COLUMN(REPORT_NAME);
	unsigned next = (sort_key(page) + 1) % (REPORT_NAME + 1);

	if (key != 's')
		return;
	columns_next(keys, &next);
	report_table_sort_by(table_of(page), next);
	page->cursor = 0;
}

static const struct page_ops report_ops = { print_title, print_line, print_status,
					    .function = current_function, .key = take_key };

struct page *report_page_new(const struct summary *summary, struct report_table *table)
{
	struct report_page *report = g_new0(struct report_page, 1);

	*report = (struct report_page){ { .ops = &report_ops, .rows = table->rows->len },
					summary,
					table };
	return &report->page;
}

void report_page_select(struct page *page, const char *name)
{
	for (unsigned row = 0; row < page->rows; row++) {
		if (g_str_equal(function_label(row_at(page, row)->function), name))
			page->cursor = row;
	}
}
