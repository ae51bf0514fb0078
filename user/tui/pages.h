/* The kinds of page. A constructor's arguments must outlive its page. */
#pragma once

#include "user/tui/page.h"
#include "user/view/model/report_table.h"

struct graph_style {
	unsigned fields; /* of enum graph_field */
	bool unicode;
	bool srcline;
};

/*
 * Shows a session's graph, or the callers and callees of `function` if that is not NULL. Returns
 * NULL if the session has no call to that function.
 */
struct page *graph_page_new(const struct summary *summary, const struct trace_session *session,
			    const char *function, const struct graph_style *style);

struct page *report_page_new(const struct summary *summary, struct report_table *table);
/* Puts the cursor on this function. */
void report_page_select(struct page *page, const char *name);

/* Lists the sessions, and then a menu of commands. */
struct page *session_page_new(const struct summary *summary);
/* Returns the key that the current row stands for. For a session it is G, and `*session` is set. */
int session_page_choice(struct page *page, const struct trace_session **session);

/* Copies its arguments. */
struct page *text_page_new(const char *title, const char *text, const char *status);
struct page *help_page_new(void);

/* Lets the user tick the first `count` columns of `table` in `*fields`. */
struct page *field_page_new(const struct column *table, unsigned count, unsigned *fields);
