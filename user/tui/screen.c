#include "user/tui/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <wchar.h>

#define ESCAPE_DELAY_MS 50
#define BAR_COLORS 1
#define POSITION_WIDTH 5
#define SCROLL_COLUMNS 20

struct screen {
	SCREEN *terminal;
	attr_t bar;
	GString *line;
	struct output *output; /* into `line` */
};

static struct error *unsuitable_terminal(void)
{
	return error_hint(
		error_new("tui cannot draw on a terminal of type '%s'", g_getenv("TERM") ?: ""),
		"set TERM, for example to xterm, or use graph or report");
}

struct error *screen_check(void)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return NULL;
	return error_hint(error_new("tui needs a terminal"),
			  "use graph or report to write to a pipe or a file");
}

static attr_t bar_attributes(void)
{
	const char *no_color = g_getenv("NO_COLOR");

	if ((no_color && *no_color) || !has_colors())
		return A_BOLD | A_UNDERLINE;
	start_color();
	use_default_colors();
	init_pair(BAR_COLORS, COLOR_WHITE, COLOR_BLUE);
	return A_BOLD | COLOR_PAIR(BAR_COLORS);
}

struct error *screen_new(struct screen **out)
{
	setlocale(LC_CTYPE, "");
	SCREEN *terminal = newterm(NULL, stdout, stdin);

	if (!terminal)
		return unsuitable_terminal();
	AUTO(screen) struct screen *screen = g_new0(struct screen, 1);

	screen->terminal = terminal;
	screen->line = g_string_new(NULL);
	screen->output = output_new_string(screen->line);
	if (!tigetstr("cup"))
		return unsuitable_terminal();
	screen->bar = bar_attributes();
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);
	set_escdelay(ESCAPE_DELAY_MS);
	*out = TAKE(screen);
	return NULL;
}

void screen_free(struct screen *screen)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen->terminal);
	output_free(screen->output);
	g_string_free(screen->line, TRUE);
	g_free(screen);
}

static unsigned screen_page_rows(void)
{
	return MAX(LINES - 2, 1);
}

/* Shows what was written to screen->output, without its first `left` columns, and empties it. */
static void draw_line(struct screen *screen, int y, attr_t attributes, long left)
{
	long x = -left;

	output_flush(screen->output);
	attrset(attributes);
	mvhline(y, 0, ' ' | attributes, COLS);
	for (const char *rest = screen->line->str; *rest && y < LINES;
	     rest = g_utf8_next_char(rest)) {
		wchar_t character = g_utf8_get_char(rest);

		if (wcwidth(character) < 0)
			character = '?';
		if (x + wcwidth(character) > COLS)
			break;
		if (x >= 0)
			mvaddnwstr(y, x, &character, 1);
		x += wcwidth(character);
	}
	g_string_truncate(screen->line, 0);
}

static void scroll_to_cursor(struct page *page, unsigned height)
{
	page->top = MIN(page->top, page->rows > height ? page->rows - height : 0);
	/* The cursor cannot move onto the first heading, which would otherwise stay hidden. */
	if (page->cursor < page->top)
		page->top = page->cursor > 1 ? page->cursor : 0;
	if (page->cursor >= page->top + height)
		page->top = page->cursor - height + 1;
}

void screen_draw(struct screen *screen, struct page *page, const char *message)
{
	unsigned height = screen_page_rows();

	scroll_to_cursor(page, height);
	erase();
	if (page->ops->title)
		page->ops->title(page, screen->output);
	else
		output_text(screen->output, page->title);
	draw_line(screen, 0, screen->bar, page->left);
	for (unsigned row = page->top; row < MIN(page->rows, page->top + height); row++) {
		page->ops->line(page, row, screen->output);
		draw_line(screen, 1 + row - page->top, row == page->cursor ? A_REVERSE : A_NORMAL,
			  page->left);
	}
	if (message || !page->ops->status)
		output_text(screen->output, message ?: page->status);
	else
		page->ops->status(page, screen->output);
	draw_line(screen, height + 1, screen->bar, 0);
	if (!message && page->rows > 1)
		mvprintw(height + 1, COLS - POSITION_WIDTH, " %3d%%",
			 (int)(100.0 * page->cursor / (page->rows - 1)));
	refresh();
}

void screen_invalidate(void)
{
	clearok(curscr, TRUE);
}

int screen_read_key(void)
{
	static const int keys[][2] = {
		{ KEY_UP, SCREEN_UP },
		{ KEY_DOWN, SCREEN_DOWN },
		{ KEY_LEFT, SCREEN_LEFT },
		{ KEY_RIGHT, SCREEN_RIGHT },
		{ KEY_PPAGE, SCREEN_PAGE_UP },
		{ KEY_NPAGE, SCREEN_PAGE_DOWN },
		{ KEY_HOME, SCREEN_HOME },
		{ KEY_END, SCREEN_END },
		{ KEY_BACKSPACE, SCREEN_BACKSPACE },
		{ KEY_ENTER, '\n' },
	};
	wint_t key;

	errno = 0;
	int kind = get_wch(&key);

	if (kind == ERR)
		return errno == EINTR || errno == EILSEQ ? SCREEN_REDRAW : SCREEN_CLOSED;
	if (kind != KEY_CODE_YES)
		return key == '\b' || key == 0177 ? SCREEN_BACKSPACE : (int)key;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (keys[i][0] == (int)key)
			return keys[i][1];
	}
	return SCREEN_REDRAW;
}

int screen_wait_for_key(int timeout_ms)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	timeout(timeout_ms);
	int key = screen_read_key();

	timeout(-1);
	/* ncurses returns ERR both for a timeout and for a terminal that has hung up. */
	if (key == SCREEN_CLOSED && !(poll(&input, 1, 0) > 0 && (input.revents & ~POLLIN)))
		return SCREEN_NO_KEY;
	return key;
}

bool screen_navigate(struct page *page, int key)
{
	long height = screen_page_rows();

	if (key == SCREEN_UP || key == 'k')
		page_move(page, -1);
	else if (key == SCREEN_DOWN || key == 'j')
		page_move(page, 1);
	else if (key == SCREEN_PAGE_UP)
		page_move(page, -height);
	else if (key == SCREEN_PAGE_DOWN)
		page_move(page, height);
	else if (key == SCREEN_HOME)
		page_move(page, -(long)page->rows);
	else if (key == SCREEN_END)
		page_move(page, page->rows);
	else if (key == SCREEN_LEFT)
		page->left -= MIN(page->left, SCROLL_COLUMNS);
	else if (key == SCREEN_RIGHT)
		page->left += SCROLL_COLUMNS;
	else if (key == 'z')
		page->top = MAX((long)page->cursor - height / 2, 0);
	else
		return key == SCREEN_REDRAW;
	return true;
}

struct error *screen_run(char **argv)
{
	g_autoptr(GError) failure = NULL;

	endwin();
	g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, NULL,
		     NULL, NULL, NULL, NULL, &failure);
	refresh();
	return failure ? error_new("%s", failure->message) : NULL;
}
