/* Whole replays of small traces with fixed times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <sys/resource.h>

#include "tests/support/replayed.h"
#include "tests/support/scripted_trace.h"
#include "user/base/color.h"

#define HEADER "# DURATION     TID     FUNCTION\n"
#define FOOTER                                                 \
	"\nuftrace stopped tracing with remaining functions\n" \
	"================================================\n"

#define ASSERT_REPLAY(script, expected, ...)                                                    \
	do {                                                                                    \
		AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script); \
		g_autofree char *text = replayed(scripted_trace_path(trace),                    \
						 (struct replay_request){ __VA_ARGS__ });       \
		assert_string_equal(text, expected);                                            \
	} while (0)

#define BARE .view.fields = "none"

static const char sleeper[] = "1 > main\n 2 > work\n 3 > add\n 4 <\n 5 <\n"
			      "6 > read@plt\n 7 out\n 1007 in\n 1008 <\n"
			      "1009 preempt\n 1019 in\n 1020 <";

static void calls_and_sleeps(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY(sleeper,
		      HEADER "            [   100] | main() {\n"
			     "            [   100] |   work() {\n"
			     "   1.000 us [   100] |     add();\n"
			     "   3.000 us [   100] |   } /* work */\n"
			     "            [   100] |   read() {\n"
			     "   1.000 ms [   100] |     /* linux:schedule */\n"
			     "   1.002 ms [   100] |   } /* read */\n"
			     "  10.000 us [   100] |   /* linux:schedule (pre-empted) */\n"
			     "   1.019 ms [   100] | } /* main */\n",
		      0);
}

static void threads_interleave_and_stay_open(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY("1 > main\n 2 out\n 6 in\n 7 > wait\n 8 out\n thread 101\n 3 > task\n 5 <",
		      HEADER "            [   100] | main() {\n"
			     "            [   100] |   /* linux:sched-out */\n"
			     "   2.000 us [   101] | task();\n"
			     "   4.000 us [   100] |   /* linux:sched-in */\n"
			     "            [   100] |   wait() {\n"
			     "            [   100] |     /* linux:sched-out */\n" FOOTER
			     "task: 100\n[2] linux:schedule\n[1] wait\n[0] main\n\n",
		      0);
}

static void event_filters(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY(
		sleeper,
		"main() {\n  read() {\n    /* linux:schedule */\n  } /* read */\n} /* main */\n",
		BARE, .filter.min_time_ns = 1000000);
	ASSERT_REPLAY(sleeper, "main() {\n  read();\n} /* main */\n", BARE, .patterns = "N:work",
		      .filter.no_sched = true);
	ASSERT_REPLAY(sleeper, "main() {\n  /* linux:schedule */\n} /* main */\n", BARE,
		      .patterns = "N:work", .filter.no_sched_preempt = true,
		      .filter.no_libcall = true);
}

static void time_range(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY(sleeper,
		      "#  ELAPSED   DURATION     TID     FUNCTION\n"
		      "   2.000 us   1.000 us [   100] |     add();\n"
		      "   4.000 us   2.000 us [   100] |   } /* work */\n"
		      "   5.000 us            [   100] |   read() {\n" FOOTER
		      "task: 100\n[0] read\n\n",
		      .reader.time_range = "2us~5.5us");
	ASSERT_REPLAY(sleeper, "    add();\n", BARE,
		      .reader.time_range = "1000.000003~1000.000004");
}

static void triggers(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY(sleeper,
		      HEADER "   1.000 us [   100] |     add();\n"
			     "   3.000 us [   100] |   } /* work */\n",
		      .patterns = "T:add@trace_on T:read@trace_off", .filter.start_disabled = true);
	ASSERT_REPLAY(sleeper, "main() {\n  work() {\n" FOOTER "task: 100\n[1] work\n[0] main\n\n",
		      BARE, .patterns = "T:work@finish");
	ASSERT_REPLAY(sleeper, "/* [ 0] main */\n/* [ 1] work */\nadd();\n", BARE,
		      .patterns = "F:add@backtrace");
	ASSERT_REPLAY(sleeper, ANSI_BLUE "add" ANSI_RESET "();\n", BARE,
		      .patterns = "F:add@color=blue", .view.color = COLOR_MODE_ALWAYS);
}

static void source_lines(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY(sleeper, "add(); /* add.c:3 */\n", BARE, .patterns = "L:add.c",
		      .view.srcline = true, .filter.no_sched = true);
}

static void marks_and_losses(G_GNUC_UNUSED void **state)
{
	const char *script = "1 >1 main\n 2 > f\n 3 <6\n 4 lost 7\n 5 <";

	ASSERT_REPLAY(script,
		      "main() {\n  f(); /* children unseen, end unseen */\n"
		      "    /* LOST 7 records!! */\n} /* main */ /* began earlier */\n",
		      BARE);
	ASSERT_REPLAY(script, "main() {\n  f();\n    /* LOST 7 records!! */\n}\n", BARE,
		      .view.no_comment = true);
}

static void a_lost_switch_in_does_not_bend_the_tree(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY("1 > main\n 2 out\n 3 > f\n 4 <\n 5 in\n 6 <",
		      "main() {\n  /* linux:schedule */ /* end unseen */\n  f();\n} /* main */\n",
		      BARE);
}

static void an_exec_gives_addresses_new_names(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY("1 > main\n 2 <\n process 100 0 /bin/other\n 3 > main\n 4 <",
		      "#     MODULE NAME   FUNCTION\n"
		      "              app | main();\n"
		      "            other | main();\n",
		      .view.fields = "module");
}

static void names_stay_text(G_GNUC_UNUSED void **state)
{
	ASSERT_REPLAY("1 > \033[2J\xff\n 2 name \033]0;x\n 3 <",
		      "\\x1b[2J\\xff() {\n  /* linux:task-name (comm=\"\\x1b]0;x\") */\n"
		      "} /* \\x1b[2J\\xff */\n",
		      BARE);
}

static void recursion_of_any_depth(G_GNUC_UNUSED void **state)
{
	const int depth = 3000;
	g_autoptr(GString) script = g_string_new(NULL);
	g_autoptr(GString) expected = g_string_new(NULL);

	for (int i = 0; i < depth; i++) {
		g_string_append_printf(script, "%d > f\n", i + 1);
		g_string_append_printf(expected, "%*sf()%s\n", 2 * i, "",
				       i == depth - 1 ? ";" : " {");
	}
	for (int i = depth - 1; i >= 0; i--) {
		g_string_append_printf(script, "%d <\n", 2 * depth - i);
		if (i < depth - 1)
			g_string_append_printf(expected, "%*s} /* f */\n", 2 * i, "");
	}
	ASSERT_REPLAY(script->str, expected->str, BARE);
}

static void more_threads_than_file_descriptors(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) script = g_string_new(NULL);
	g_autoptr(GString) expected = g_string_new("#   TID     FUNCTION\n");
	struct rlimit limit;

	for (int i = 0; i < 2000; i++) {
		g_string_append_printf(script, "thread %d\n %d > f\n %d <\n", 1000 + i, 2 * i + 1,
				       2 * i + 2);
		g_string_append_printf(expected, " [%6d] | f();\n", 1000 + i);
	}
	getrlimit(RLIMIT_NOFILE, &limit);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, limit.rlim_max }), 0);
	ASSERT_REPLAY(script->str, expected->str, .view.fields = "tid");
	setrlimit(RLIMIT_NOFILE, &limit);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_and_sleeps),
		cmocka_unit_test(threads_interleave_and_stay_open),
		cmocka_unit_test(event_filters),
		cmocka_unit_test(time_range),
		cmocka_unit_test(triggers),
		cmocka_unit_test(source_lines),
		cmocka_unit_test(marks_and_losses),
		cmocka_unit_test(a_lost_switch_in_does_not_bend_the_tree),
		cmocka_unit_test(an_exec_gives_addresses_new_names),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(recursion_of_any_depth),
		cmocka_unit_test(more_threads_than_file_descriptors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
