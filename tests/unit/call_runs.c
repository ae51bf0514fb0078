/* Sums that are built from runs equal those that are built from events in time order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/support/scripted_trace.h"
#include "user/view/model/summary.h"

#define SEEDS 20
#define THREADS 3
#define RECORDS 1500
#define FUNCTIONS 5
#define MAX_DEPTH 9

/* Some calls are marked, sleep or wait, and the last ones stay open. */
static void add_thread(GString *script, GRand *random, int tid)
{
	unsigned clock = 0, depth = 0;

	g_string_append_printf(script, "thread %d\n", tid);
	for (int i = 0; i < RECORDS; i++) {
		int rare = g_rand_int_range(random, 0, 200);

		clock += g_rand_int_range(random, 0, 5);
		if (!depth || (depth < MAX_DEPTH && g_rand_boolean(random))) {
			g_string_append_printf(script, "%u >%d f%d\n", clock, rare == 0,
					       g_rand_int_range(random, 0, FUNCTIONS + i / 300));
			depth++;
		} else {
			g_string_append_printf(script, "%u <%d\n", clock, rare == 0 ? 2 : 0);
			depth--;
		}
		if (rare == 1)
			g_string_append_printf(script, "%u out\n%u in\n", clock + 1, clock + 8);
		if (rare == 2)
			g_string_append_printf(script, "%u wait %u\n", clock + 1, clock + 8);
		clock += rare == 1 || rare == 2 ? 9 : 0;
	}
}

static void compare_rows(const struct function_stats *ours, const struct function_stats *wanted)
{
	const struct function_row *row;
	unsigned i = 0;

	for (; (row = function_stats_row(wanted, i)); i++) {
		const struct function_row *own = function_stats_row(ours, i);

		assert_string_equal(own->function->name, row->function->name);
		assert_memory_equal(&own->calls, &row->calls,
				    offsetof(struct function_row, histogram) -
					    offsetof(struct function_row, calls));
	}
	assert_true(i > FUNCTIONS);
	assert_null(function_stats_row(ours, i));
}

static const struct call_node *root_of(const struct summary *summary)
{
	return call_graph_root(summary->graph, reader_session(summary->reader, 0));
}

static void compare_nodes(const struct call_node *our_root, const struct call_node *root)
{
	const struct call_node *own = our_root;

	assert_true(root->overhead_ns > 0);
	for (const struct call_node *node = root; node; node = call_node_next(node, root)) {
		assert_memory_equal(&own->calls, &node->calls,
				    offsetof(struct call_node, key) -
					    offsetof(struct call_node, calls));
		own = call_node_next(own, our_root);
	}
	assert_null(own);
}

static void check_seed(unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GString) script = g_string_new("cost 3\n");

	for (int i = 0; i < THREADS; i++)
		add_thread(script, random, SCRIPT_PID + i);
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script->str);
	struct trace_source source = { scripted_trace_path(trace),
				       .filter.min_time_ns = seed % 2 * 2000 };
	AUTO(summary) struct summary *functions = NULL;
	AUTO(summary) struct summary *graph = NULL;
	AUTO(summary) struct summary *both = NULL;

	must_succeed(summary_new(&source, SUMMARY_FUNCTIONS, &functions));
	must_succeed(summary_new(&source, SUMMARY_GRAPH, &graph));
	/* Two parts take no runs, and a depth limit keeps the reader off its other fast path. */
	source.filter.depth = 2 * MAX_DEPTH;
	must_succeed(summary_new(&source, SUMMARY_FUNCTIONS | SUMMARY_GRAPH, &both));
	compare_rows(functions->functions, both->functions);
	compare_nodes(root_of(graph), root_of(both));
}

static void runs_change_no_figure_and_no_order(G_GNUC_UNUSED void **state)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++)
		check_seed(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_change_no_figure_and_no_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
