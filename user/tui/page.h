/* A page is a list of lines with a cursor. Pages write text and know nothing of the terminal. */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/output/output.h"

struct page;

/* Only `line` is required. */
struct page_ops {
	void (*title)(struct page *page, struct output *output);
	void (*line)(struct page *page, unsigned row, struct output *output);
	void (*status)(struct page *page, struct output *output);
	/* Whether the cursor skips this row. */
	bool (*is_spacer)(struct page *page, unsigned row);
	/* The function under the cursor, or NULL. */
	const struct trace_function *(*function)(struct page *page);
	/* Overrides the default search, which matches the lines as they are shown. */
	bool (*find)(struct page *page, const char *text, int step);
	/* Handles a key that is specific to this page. */
	void (*key)(struct page *page, int key);
	/* Frees what the page owns. */
	void (*clear)(struct page *page);
};

/* The first member of each kind of page. */
struct page {
	const struct page_ops *ops;
	const char *title;  /* used if ops->title is NULL */
	const char *status; /* used if ops->status is NULL */
	unsigned rows;
	unsigned cursor;
	unsigned top;  /* the first row on the screen */
	unsigned left; /* columns scrolled out of sight */
};

void page_free(struct page *page);

/* Moves the cursor by `rows`, as far as the page goes. */
void page_move(struct page *page, long rows);
/* Moves to the next match in the direction of `step`, 1 or -1, wrapping around at the ends. */
bool page_find(struct page *page, const char *text, int step);
const struct trace_function *page_function(struct page *page);

/* Ignores case unless `text` has a capital. */
bool page_text_matches(const char *line, const char *text);
