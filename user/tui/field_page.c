#include "user/tui/pages.h"

struct field_page {
	struct page page;
	const struct column *table;
	unsigned *fields;
};

static void print_line(struct page *page, unsigned row, struct output *output)
{
	const struct field_page *picker = (struct field_page *)page;

	output_printf(output, " [%c] %s", *picker->fields & COLUMN(row) ? 'x' : ' ',
		      picker->table[row].name);
}

static void take_key(struct page *page, int key)
{
	if (key == ' ')
		*((struct field_page *)page)->fields ^= COLUMN(page->cursor);
}

static const struct page_ops field_ops = { .line = print_line, .key = take_key };

struct page *field_page_new(const struct column *table, unsigned count, unsigned *fields)
{
	struct field_page *picker = g_new0(struct field_page, 1);

	*picker = (struct field_page){ { .ops = &field_ops, .rows = count }, table, fields };
	picker->page.title = " Columns";
	picker->page.status = "Space ticks a column, Enter goes back";
	return &picker->page;
}
