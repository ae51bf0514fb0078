/* The terminal: a title line, a page and a status line. */
#pragma once

#include "user/tui/page.h"

/* Keys that are not characters, numbered above Unicode. Enter is '\n'. */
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
	SCREEN_NO_KEY,
};

struct screen;
/* Fails unless stdin and stdout are terminals. It does not change their state. */
MUST_CHECK struct error *screen_check(void);
/* Also sets LC_CTYPE from the environment. */
MUST_CHECK struct error *screen_new(struct screen **out);
/* Restores the terminal. */
void screen_free(struct screen *screen);
DEFINE_AUTO(screen)

/* Scrolls the page to its cursor. A `message` takes the place of the page's status. */
void screen_draw(struct screen *screen, struct page *page, const char *message);
/* Makes the next screen_draw() paint every cell. */
void screen_invalidate(void);
/* A character or an enum screen_key. */
int screen_read_key(void);
int screen_wait_for_key(int timeout_ms);
/* Moves the cursor or scrolls if `key` asks for that. Returns whether it handled the key. */
bool screen_navigate(struct page *page, int key);
/* Lends the terminal to a program until it ends. */
MUST_CHECK struct error *screen_run(char **argv);
