/* The progress line: only for slow work, only on a terminal, and never left in a message's way. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <termios.h>

#include "user/base/auto.h"
#include "user/base/progress.h"
#include "user/base/text.h"

#define ERASE "\r\033[K"
#define LAST_LINE "bputrace: done\n"
#define SLOW_US (500 * G_TIME_SPAN_MILLISECOND)

static void quick_work(void)
{
	progress_show("planning", 0, 4);
	progress_clear();
}

static void slow_work(void)
{
	progress_show("planning", 0, 4);
	g_usleep(SLOW_US);
	progress_show("planning", 3, 4);
}

/* Runs `work` and then a notice, with stderr going to `ends[1]`. Closes both ends. */
static void check_stderr(const int *ends, void (*work)(void), const char *expected)
{
	AUTO(fd) int from = ends[0];
	AUTO(fd) int to = ends[1];
	AUTO(fd) int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	g_autoptr(GString) text = g_string_new(NULL);

	dup2(to, STDERR_FILENO);
	work();
	notice("done");
	dup2(saved, STDERR_FILENO);
	for (char byte; !g_str_has_suffix(text->str, LAST_LINE) && read(from, &byte, 1) == 1;)
		g_string_append_c(text, byte);
	assert_string_equal(text->str, expected);
}

static void check_terminal(void (*work)(void), const char *expected)
{
	struct termios raw = { 0 };
	int ends[2];

	cfmakeraw(&raw);
	assert_int_equal(openpty(&ends[0], &ends[1], NULL, &raw, NULL), 0);
	check_stderr(ends, work, expected);
}

static void test_quick_work_shows_nothing(G_GNUC_UNUSED void **state)
{
	check_terminal(quick_work, LAST_LINE);
}

static void test_a_notice_replaces_the_line_of_slow_work(G_GNUC_UNUSED void **state)
{
	check_terminal(slow_work, ERASE "bputrace: planning 75%" ERASE LAST_LINE);
}

static void test_a_pipe_gets_no_progress(G_GNUC_UNUSED void **state)
{
	int ends[2];

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	check_stderr(ends, slow_work, LAST_LINE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_quick_work_shows_nothing),
		cmocka_unit_test(test_a_notice_replaces_the_line_of_slow_work),
		cmocka_unit_test(test_a_pipe_gets_no_progress),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
