#include "user/tui/top_display.h"

#include <stdatomic.h>

#include "user/tui/screen.h"

#define POLL_MS 50

struct top_display {
	struct page page;
	struct screen *screen; /* NULL for text */
	struct output *output;
	enum top_key key;
	struct top_table *shown; /* NULL before the first */
	GThread *thread;

	/* Shared with the recorder. */
	struct top_table *_Atomic next;
	atomic_bool finishing;
	atomic_bool ended;
};

static void print_title(struct page *page, struct output *output)
{
	top_print_titles(output, ((struct top_display *)page)->key);
}

static void print_line(struct page *page, unsigned row, struct output *output)
{
	top_print_row(output, ((struct top_display *)page)->shown, row);
}

static void print_status(struct page *page, struct output *output)
{
	const struct top_table *table = ((struct top_display *)page)->shown;

	if (table)
		top_print_status(output, table);
	else
		output_text(output, "counting");
	output_text(output, " | q quits; c t s p n sort");
}

static const struct page_ops top_ops = { .title = print_title,
					 .line = print_line,
					 .status = print_status };

/* Returns whether there is a new table. */
static bool take_next(struct top_display *display)
{
	struct top_table *table = atomic_exchange(&display->next, NULL);

	if (!table)
		return false;
	top_table_free(display->shown);
	display->shown = table;
	top_table_sort(table, display->key);
	display->page.rows = table->rows->len;
	page_move(&display->page, 0);
	return true;
}

static void take_key(struct top_display *display, int key)
{
	/* In the order of enum top_key. */
	static const char letters[] = "ctspn";
	const char *letter = key > 0 && key <= 'z' ? strchr(letters, key) : NULL;

	if (key == 'q' || key == SCREEN_CLOSED) {
		display->ended = true;
	} else if (letter) {
		display->key = letter - letters;
		display->page.cursor = 0;
		if (display->shown)
			top_table_sort(display->shown, display->key);
	} else {
		screen_navigate(&display->page, key);
	}
}

static void run_screen(struct top_display *display)
{
	int key = SCREEN_REDRAW;

	for (; !display->finishing && !display->ended; key = screen_wait_for_key(POLL_MS)) {
		bool is_new = take_next(display);

		/* A launched command may have written over the last table. */
		if (is_new)
			screen_invalidate();
		if (key != SCREEN_NO_KEY)
			take_key(display, key);
		if (is_new || key != SCREEN_NO_KEY)
			screen_draw(display->screen, &display->page, NULL);
	}
	g_clear_pointer(&display->screen, screen_free);
}

static void print_next(struct top_display *display)
{
	if (!take_next(display))
		return;
	top_print_table(display->output, display->shown);
	output_flush(display->output);
	display->ended = display->output->stopped;
}

static void *run(void *context)
{
	struct top_display *display = context;

	if (display->screen) {
		run_screen(display);
		return NULL;
	}
	for (; !display->finishing; g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND))
		print_next(display);
	print_next(display);
	return display;
}

struct top_display *top_display_new(const struct view_options *view, enum top_key key)
{
	struct top_display *display = g_new0(struct top_display, 1);
	/* A terminal that cannot be drawn on can still be printed to. */
	AUTO(error) struct error *no_screen = screen_check() ?: screen_new(&display->screen);

	display->page.ops = &top_ops;
	display->key = key;
	display->output =
		output_new(&(struct view_options){ .color = view->color, .no_pager = true });
	display->thread = g_thread_new("display", run, display);
	return display;
}

/* Ends the thread. Returns whether it printed the tables as text, rather than on a screen. */
static bool stop(struct top_display *display)
{
	display->finishing = true;
	return display->thread && g_thread_join(TAKE(display->thread));
}

void top_display_free(struct top_display *display)
{
	if (!display)
		return;
	stop(display);
	output_free(display->output);
	top_table_free(display->next);
	top_table_free(display->shown);
	g_free(display);
}

bool top_display_is_ready(struct top_display *display)
{
	return !display->next;
}

void top_display_show(struct top_display *display, struct top_table *table)
{
	display->next = table;
}

bool top_display_has_ended(struct top_display *display)
{
	return display->ended;
}

struct error *top_display_finish(struct top_display *display, struct top_table *rest,
				 struct top_table *whole_run)
{
	if (stop(display) && display->shown && rest->rows->len) {
		top_table_sort(rest, display->key);
		top_print_table(display->output, rest);
	}
	top_table_sort(whole_run, display->key);
	top_print_table(display->output, whole_run);
	return output_finish(display->output);
}
