/* The terminal: a title line, a page and a status line. */
#pragma once

#include "user/tui/page.h"

/* Keys that are no character. Enter is '\n'. */
enum screen_key {
	SCREEN_ESCAPE = 033,
	SCREEN_UP = 0x110000,
	SCREEN_DOWN,
	SCREEN_LEFT,
	SCREEN_RIGHT,
	SCREEN_PAGE_UP,
	SCREEN_PAGE_DOWN,
	SCREEN_HOME,
	SCREEN_END,
	SCREEN_BACKSPACE,
	SCREEN_REDRAW, /* the terminal was resized, or the key means nothing */
	SCREEN_CLOSED,
};

struct screen;
/* Fails unless there is a terminal that can do the job, and leaves it as it is. */
MUST_CHECK struct error *screen_check(void);
MUST_CHECK struct error *screen_new(struct screen **out);
/* Restores the terminal. */
void screen_free(struct screen *screen);
DEFINE_AUTO(screen)

bool screen_has_unicode(const struct screen *screen);
/* How many rows of a page fit; at least 1. */
unsigned screen_page_rows(void);
/* Scrolls the page to its cursor. A `message` takes the place of the page's status. */
void screen_draw(struct screen *screen, struct page *page, const char *message);
/* A character or an enum screen_key. */
int screen_read_key(void);
/* Lends the terminal to a program until it ends. */
MUST_CHECK struct error *screen_run(char **argv);
