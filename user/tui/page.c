#include "user/tui/page.h"

void page_free(struct page *page)
{
	if (page && page->ops->clear)
		page->ops->clear(page);
	g_free(page);
}

static bool is_spacer(struct page *page, long row)
{
	return page->ops->is_spacer && page->ops->is_spacer(page, row);
}

void page_move(struct page *page, long rows)
{
	long row = CLAMP((long)page->cursor + rows, 0, MAX((long)page->rows - 1, 0));

	while (rows < 0 && row > 0 && is_spacer(page, row))
		row--;
	/* No page ends in a spacer. */
	while (is_spacer(page, row))
		row++;
	page->cursor = row;
}

bool page_text_matches(const char *line, const char *text)
{
	for (const char *letter = text; *letter; letter++) {
		if (g_ascii_isupper(*letter))
			return strstr(line, text);
	}
	return strcasestr(line, text);
}

bool page_find(struct page *page, const char *text, int step)
{
	if (page->ops->find)
		return page->ops->find(page, text, step);
	g_autoptr(GString) line = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(line);

	for (long distance = 1; distance <= (long)page->rows; distance++) {
		unsigned row = (page->cursor + step * distance + page->rows) % page->rows;

		g_string_truncate(line, 0);
		page->ops->line(page, row, output);
		output_flush(output);
		if (page_text_matches(line->str, text)) {
			page->cursor = row;
			return true;
		}
	}
	return false;
}

const struct trace_function *page_function(struct page *page)
{
	return page->rows && page->ops->function ? page->ops->function(page) : NULL;
}
