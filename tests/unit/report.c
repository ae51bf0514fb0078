/* The whole output of report and graph, on traces with fixed times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "tests/support/scripted_trace.h"
#include "user/view/output/html_page.h"
#include "user/view/text/graph.h"
#include "user/view/text/report.h"

#define OPTIONS(...) (&(struct report_options){ __VA_ARGS__ })

/* f recurses and sleeps; g is reached by two paths and is pre-empted once. */
static const char calls[] = "0 > main\n"
			    "10 > f\n20 > f\n30 out\n70 in\n80 <\n85 > g\n90 <\n100 <\n"
			    "110 > g\n120 preempt\n140 in\n150 > h\n155 <\n160 <\n"
			    "200 <\n";

static const char tasks[] = "0 > main\n"
			    "process 200 100 /bin/child\n10 > main\n20 out\n50 in\n60 <\n"
			    "thread 201\n30 name helper\n30 > work\n35 <\n"
			    "thread 100\n100 <\n";

static char *render(const char *script, bool as_graph, const char *function,
		    const struct report_options *options, const struct filter_options *filter)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script);
	struct trace_source source = { .directory = scripted_trace_path(trace) };
	AUTO(report) struct report *report = NULL;
	AUTO(graph) struct graph *graph = NULL;
	GString *text = g_string_new(NULL);
	struct output *output = output_new_string(text);
	g_autoptr(GRegex) varying = g_regex_new(
		" \\(session: \\w+\\)| \\(0x\\w+\\)|(?<=(base|diff): )\\S+", 0, 0, NULL);

	if (filter)
		source.filter = *filter;
	if (as_graph) {
		must_succeed(graph_new(&source, options, function, &graph));
		graph_print(graph, output);
	} else {
		must_succeed(report_new(&source, options, &report));
		report_print(report, output);
	}
	output_free(output);
	g_autofree char *whole = g_string_free(text, FALSE);

	return g_regex_replace_literal(varying, whole, -1, 0, "", 0, NULL);
}

static void check_report(const char *script, const struct report_options *options,
			 const char *expected)
{
	g_autofree char *text = render(script, false, NULL, options, NULL);

	assert_string_equal(text, expected);
}

static void check_graph(const char *script, const char *function,
			const struct report_options *options, const struct filter_options *filter,
			const char *expected)
{
	g_autofree char *text = render(script, true, function, options, filter);

	assert_string_equal(text, expected);
}

static void test_recursion_and_switches(G_GNUC_UNUSED void **state)
{
	check_report(
		calls, OPTIONS(.fields = "+total-avg,on-cpu,off-cpu"),
		"  Total time   Total avg   Self time       Calls      On CPU     Off CPU  Function\n"
		"  ==========  ==========  ==========  ==========  ==========  ==========  ====================\n"
		"  200.000 us  200.000 us   60.000 us           1  140.000 us   60.000 us  main\n"
		"   90.000 us   75.000 us   45.000 us           2   50.000 us   40.000 us  f\n"
		"   55.000 us   27.500 us   30.000 us           2   35.000 us   20.000 us  g\n"
		"   40.000 us   40.000 us   40.000 us           1               40.000 us  linux:schedule\n"
		"   20.000 us   20.000 us   20.000 us           1               20.000 us  linux:schedule (pre-empted)\n"
		"    5.000 us    5.000 us    5.000 us           1    5.000 us              h\n");
}

static void test_open_calls_end_at_the_last_event(G_GNUC_UNUSED void **state)
{
	check_report("0 > main\n10 > f\n20 > g\n30 <\n", OPTIONS(.srcline = true),
		     "  Total time   Self time       Calls  Function [Source]\n"
		     "  ==========  ==========  ==========  ====================\n"
		     "   30.000 us   10.000 us           1! main [main.c:4]\n"
		     "   20.000 us   10.000 us           1! f [f.c:1]\n"
		     "   10.000 us   10.000 us           1  g [g.c:1]\n");
}

static void test_histogram_shows_a_lone_outlier(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) script = g_string_new(NULL);

	for (unsigned i = 0; i < 100; i++)
		g_string_append_printf(script, "%u > f\n%u <\n", 100 * i,
				       100 * i + (i == 7   ? 40
						  : i < 20 ? 10
							   : 5));
	check_report(
		script->str, OPTIONS(.histogram_function = "f"),
		"# Latency of 'f' (100 calls)\n"
		"#  min   5.000 us   avg   6.300 us   max  40.000 us\n"
		"#  p50   5.056 us   p90  10.112 us   p99  10.112 us\n"
		"        From       Below       Calls  Distribution\n"
		"  ==========  ==========  ==========  ========================================\n"
		"    4.096 us    8.192 us          80  ########################################\n"
		"    8.192 us   16.384 us          19  ##########\n"
		"   16.384 us   32.768 us           0\n"
		"   32.768 us   65.536 us           1  #\n");
	check_report(script->str, OPTIONS(.histogram_function = "f", .format = REPORT_FORMAT_CSV),
		     "from_ns,below_ns,calls,place,complete,caveats\n4096,8192,80,,true,\n"
		     "8192,16384,19,,true,\n16384,32768,0,,true,\n32768,65536,1,,true,\n");
	check_report(script->str, OPTIONS(.fields = "p50,p99", .format = REPORT_FORMAT_CSV),
		     "function,p50_ns,p99_ns,place,complete,caveats\nf,5056,10112,,true,\n");
}

static void test_diff_is_other_minus_base(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace)
	struct scripted_trace *other =
		scripted_trace_new("0 > f\n5 <\n10 > g\n60 <\n70 > new\n71 <\n");
	const char *base = "0 > f\n30 <\n40 > g\n80 <\n";
	struct report_options options = { .fields = "total,call",
					  .diff_directory = scripted_trace_path(other),
					  .sort_column = DIFF_COLUMN_CHANGE };

	check_report(base, &options,
		     "#\n# uftrace diff\n"
		     "#  [0] base: \t(from bputrace record app)\n"
		     "#  [1] diff: \t(from bputrace record app)\n#\n"
		     "    Total time         Calls   Function\n"
		     "   ===========   ===========   ====================\n"
		     "    -25.000 us            +0   f\n"
		     "    +10.000 us            +0   g\n"
		     "     +1.000 us            +1   new\n");
	options.fields = "total";
	options.format = REPORT_FORMAT_CSV;
	options.sort_column = DIFF_COLUMN_OTHER;
	check_report(
		base, &options,
		"function,base_total_ns,other_total_ns,change_total_ns,place,complete,caveats\n"
		"g,40000,50000,10000,,true,\nf,30000,5000,-25000,,true,\nnew,0,1000,1000,,true,\n");
}

static void test_names_stay_text(G_GNUC_UNUSED void **state)
{
	const char *script = "0 > =cmd(\"a\",</script>)\n1 <\n";
	g_autoptr(GString) page = g_string_new(NULL);
	struct output *output = output_new_string(page);

	check_report(script, OPTIONS(.fields = "call", .format = REPORT_FORMAT_JSON),
		     "[\n  {\"function\": \"=cmd(\\\"a\\\",\\u003c/script>)\", \"calls\": 1, "
		     "\"place\": null, \"complete\": true, \"caveats\": null}\n]\n");
	check_report(
		script, OPTIONS(.fields = "call", .format = REPORT_FORMAT_CSV),
		"function,calls,place,complete,caveats\n\"'=cmd(\"\"a\"\",</script>)\",1,,true,\n");
	struct html_page *html = html_page_new(output, COLOR_MODE_AUTO);

	/* A flush may fall within an escape sequence. */
	output_text(html_page_draft(html), "a<b>&\033");
	output_flush(html_page_draft(html));
	output_text(html_page_draft(html), "[32mms" ANSI_RESET "\n");
	html_page_free(html);
	output_free(output);
	assert_non_null(strstr(
		page->str, "<pre>\na&lt;b&gt;&amp;<span style='color:green'>ms</span>\n</pre>"));
}

static void check_gaps(const char *script, const char *text, const char *records)
{
	g_autofree char *table = render(script, false, NULL, OPTIONS(.fields = "call"), NULL);
	g_autofree char *csv = render(script, false, NULL,
				      OPTIONS(.fields = "call", .format = REPORT_FORMAT_CSV), NULL);

	assert_string_equal(strrchr(table, '=') + 2, text);
	assert_string_equal(strchr(csv, '\n') + 1, records);
}

static void test_a_mark_stays_with_its_row_and_a_loss_reaches_all(G_GNUC_UNUSED void **state)
{
	check_gaps("note 1 call is marked because the return was not seen: f\n"
		   "0 > f\n1 > g\n2 <\n3 <4\n",
		   "           1! f\n           1  g\n", "f,1,,false,end unseen\ng,1,,true,\n");
	check_gaps("0 > f\n5 <\n6 lost 2\n", "           1? f\n", "f,1,,false,data lost\n");
	check_gaps("0 > f\n1 > g\n2 <\n3 <8\n", "           1! f\n           1? g\n",
		   "f,1,,false,\"muted, probes muted\"\ng,1,,false,probes muted\n");
	check_gaps("note not traced: libx.so\n0 > f\n5 <\n", "           1? f\n",
		   "f,1,,false,something not traced\n");
	check_report("0 >1 f\n5 <\nthread 101\n6 > f\n7 <\n",
		     OPTIONS(.by_task = true, .fields = "tid", .format = REPORT_FORMAT_CSV),
		     "task,tid,complete,caveats\napp,100,false,began earlier\napp,101,true,\n");
}

static void test_a_trace_without_calls(G_GNUC_UNUSED void **state)
{
	check_report("", OPTIONS(.format = REPORT_FORMAT_JSON), "[\n]\n");
	check_report("", OPTIONS(.by_task = true, .format = REPORT_FORMAT_CSV),
		     "task,total_ns,self_ns,tid,calls,complete,caveats\n");
	check_graph("", NULL, OPTIONS(0), NULL, "");
}

static void test_graph(G_GNUC_UNUSED void **state)
{
	check_graph(calls, NULL, OPTIONS(.fields = "+self"), NULL,
		    "# Function Call Graph for 'app'\n"
		    "========== FUNCTION CALL GRAPH ==========\n"
		    "# TOTAL TIME   SELF TIME   FUNCTION\n"
		    "  200.000 us             : (1) app\n"
		    "  200.000 us   60.000 us : (1) main\n"
		    "   90.000 us   25.000 us :  +-(1) f\n"
		    "   60.000 us   20.000 us :  |  +-(1) f\n"
		    "   40.000 us   40.000 us :  |  | (1) linux:schedule\n"
		    "                         :  |  | \n"
		    "    5.000 us    5.000 us :  |  +-(1) g\n"
		    "                         :  | \n"
		    "   50.000 us   25.000 us :  +-(1) g\n"
		    "   20.000 us   20.000 us :     +-(1) linux:schedule (pre-empted)\n"
		    "                         :     | \n"
		    "    5.000 us    5.000 us :     +-(1) h\n\n");
}

static void test_depth_counts_from_the_function(G_GNUC_UNUSED void **state)
{
	check_graph(calls, "g", OPTIONS(0), &(struct filter_options){ .depth = 1 },
		    "# Function Call Graph for 'g'\n"
		    "=============== BACKTRACE ===============\n"
		    " backtrace #0: hit 1, time  50.000 us\n   [0] main\n   [1] g\n\n"
		    " backtrace #1: hit 1, time   5.000 us\n   [0] main\n   [1] f\n   [2] g\n\n"
		    "========== FUNCTION CALL GRAPH ==========\n"
		    "# TOTAL TIME   FUNCTION\n"
		    "   55.000 us : (2) g\n\n");
}

static void test_calls_nest_100000_deep(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) script = g_string_new(NULL);
	g_autoptr(GString) expected = g_string_new("# Function Call Graph for 'app'\n"
						   "========== FUNCTION CALL GRAPH ==========\n"
						   "(1) app\n");

	for (unsigned i = 0; i < 100000; i++) {
		g_string_append(script, "1 > f\n");
		g_string_append(expected, "(1) f\n");
	}
	g_string_append_c(expected, '\n');
	check_graph(script->str, NULL, OPTIONS(.fields = "none"), NULL, expected->str);
}

static void test_tasks(G_GNUC_UNUSED void **state)
{
	check_report(tasks, OPTIONS(.by_task = true),
		     "  Total time   Self time     TID   Num funcs  Task name\n"
		     "  ==========  ==========  ======  ==========  ====================\n"
		     "  100.000 us  100.000 us     100           1  app             \n"
		     "   50.000 us   20.000 us     200           2  child           \n"
		     "    5.000 us    5.000 us     201           1  helper          \n");
	check_graph(tasks, NULL, OPTIONS(.by_task = true), NULL,
		    "========== TASK GRAPH ==========\n"
		    "# TOTAL TIME   SELF TIME     TID     TASK NAME\n"
		    "  100.000 us  100.000 us  [   100] : app\n"
		    "                                   :  |    \n"
		    "   50.000 us   20.000 us  [   200] :  +----child\n"
		    "    5.000 us    5.000 us  [   201] :        +-helper\n\n");
	check_graph(tasks, NULL, OPTIONS(.by_task = true, .fields = "none"),
		    &(struct filter_options){ .min_time_ns = 60000 },
		    "========== TASK GRAPH ==========\napp\n\n");
}

static void check_caveats(const char *script, const char *expected)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script);
	AUTO(summary) struct summary *summary = NULL;

	must_succeed(summary_new(&(struct trace_source){ .directory = scripted_trace_path(trace) },
				 0, &summary));
	g_autofree char *line = caveats_describe(&summary->caveats, summary->reader);

	assert_string_equal(line ?: "", expected);
}

static void test_marks_and_losses_are_counted(G_GNUC_UNUSED void **state)
{
	check_caveats(calls, "");
	check_caveats("0 >1 main\n1 >2 f\n2 <4\n3 > g\n4 <\n5 <\n",
		      "2 calls are incomplete: 1 began before tracing, "
		      "1 may have unseen children, 1 had no return seen");
	check_caveats("0 > main\n1 > f\n2 lost 7\n3 > g\n4 <\n5 <\n6 > g\n7 <\n8 <\n",
		      "2 calls are incomplete: 2 spanned a loss; 7 records were lost");
	check_caveats("note 1 call is marked because the return was not seen: f\n"
		      "0 >1 main\n1 > f\n2 <4\n3 <\n",
		      "1 call is incomplete: 1 began before tracing");
	check_caveats("note 3 calls were lost\n0 > main\n2 lost 6\n3 <\n", "");
}

/* f recurses, and its outermost call has three beneath it. */
static const char costly[] =
	"0 > main\n0 > f\n5 > f\n10 > g\n11 <\n20 > g\n21 <\n30 <\n40 <\n100 <\n";

/* The only COST line of an older trace says that each call costs its caller 10 us. */
static void check_overhead(const char *script, const struct report_options *options, unsigned depth,
			   const char *expected)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script);
	struct trace_source source = { scripted_trace_path(trace), .filter.depth = depth };
	FILE *side_text = fopen(scripted_trace_file(trace, SIDE_TEXT_FILE), "a");
	AUTO(report) struct report *report = NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(text);

	assert_non_null(side_text);
	fputs("COST 50000 10000\n", side_text);
	assert_int_equal(fclose(side_text), 0);
	must_succeed(report_new(&source, options, &report));
	report_print(report, output);
	output_flush(output);
	assert_true(g_str_has_suffix(text->str, expected));
}

static void test_overhead(G_GNUC_UNUSED void **state)
{
	check_overhead(costly, OPTIONS(.fields = "total,overhead"), 0,
		       "  100.000 us   40.000 us  main\n"
		       "   40.000 us   30.000 us  f\n"
		       "    2.000 us              g\n");
	check_overhead(costly, OPTIONS(.format = REPORT_FORMAT_CSV, .srcline = true), 1,
		       ",main.c,4,40000,,true,\n");
	g_autofree char *without =
		render(costly, false, NULL, OPTIONS(.format = REPORT_FORMAT_JSON), NULL);

	assert_null(strstr(without, "overhead"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_recursion_and_switches),
		cmocka_unit_test(test_open_calls_end_at_the_last_event),
		cmocka_unit_test(test_histogram_shows_a_lone_outlier),
		cmocka_unit_test(test_diff_is_other_minus_base),
		cmocka_unit_test(test_names_stay_text),
		cmocka_unit_test(test_a_mark_stays_with_its_row_and_a_loss_reaches_all),
		cmocka_unit_test(test_a_trace_without_calls),
		cmocka_unit_test(test_graph),
		cmocka_unit_test(test_depth_counts_from_the_function),
		cmocka_unit_test(test_calls_nest_100000_deep),
		cmocka_unit_test(test_tasks),
		cmocka_unit_test(test_overhead),
		cmocka_unit_test(test_marks_and_losses_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
