#include "user/tui/pages.h"

struct text_page {
	struct page page;
	char **lines;
};

static void print_line(struct page *page, unsigned row, struct output *output)
{
	output_text(output, ((struct text_page *)page)->lines[row]);
}

static void clear(struct page *page)
{
	g_strfreev(((struct text_page *)page)->lines);
}

static const struct page_ops text_ops = { .line = print_line, .clear = clear };

struct page *text_page_new(const char *title, const char *text, const char *status)
{
	struct text_page *page = g_new0(struct text_page, 1);
	g_autofree char *trimmed = g_strchomp(g_strdup(text));

	page->lines = g_strsplit(trimmed, "\n", -1);
	page->page = (struct page){ &text_ops, g_intern_string(title), g_intern_string(status),
				    .rows = g_strv_length(page->lines) };
	return &page->page;
}

struct page *help_page_new(void)
{
	return text_page_new(
		" Key            Help",
		" Arrows j k     Move; left and right scroll long lines\n"
		" PgUp PgDn      Move by a page\n"
		" Home End       Go to the first or last line\n"
		" Enter          Fold or unfold a node, or open a session\n"
		" G              Show the call graph of the session\n"
		" g              Show the callers and the calls of this function\n"
		" R              Show the report\n"
		" r              Show this function in the report\n"
		" s              Sort the report by the next column\n"
		" I              Show the trace's info\n"
		" S              List the sessions\n"
		" O              Open this function in $EDITOR\n"
		" c e            Collapse or expand the children\n"
		" C E            Collapse or expand all descendants\n"
		" n p u          Go to the next sibling, the previous one or the parent\n"
		" l              Go to the child that took longest\n"
		" z              Centre the current line\n"
		" /              Search\n"
		" > N < P        Go to the next or the previous match\n"
		" f v            Choose the columns; show a function's module and size\n"
		" h ?            Show this help\n"
		" q              Quit\n",
		"arrows scroll, any other key goes back");
}
