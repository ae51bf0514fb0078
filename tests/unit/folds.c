/* The call graph, the function totals and the histogram, fed with events directly. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/base/containers.h"
#include "user/view/model/call_graph.h"
#include "user/view/model/function_stats.h"

#define DEEP 100000

static const struct trace_session sessions[] = { { .index = 0 }, { .index = 1 } };
static const struct trace_task tasks[] = { { .index = 0, .session = &sessions[0] },
					   { .index = 1, .session = &sessions[1] } };
static const struct trace_function first = { .index = 0, .name = "f" };
static const struct trace_function overload = { .index = 1, .name = "f", .same_as = &first };
static const struct trace_function other = { .index = 128, .name = "g" };

struct folds {
	struct call_graph *graph;
	struct function_stats *stats;
	unsigned depths[G_N_ELEMENTS(tasks)];
};

static struct folds *folds_new(unsigned graph_flags)
{
	struct folds *folds = g_new0(struct folds, 1);

	*folds = (struct folds){ call_graph_new(graph_flags), function_stats_new(true), { 0 } };
	return folds;
}

static void folds_free(struct folds *folds)
{
	call_graph_free(folds->graph);
	function_stats_free(folds->stats);
	g_free(folds);
}
DEFINE_AUTO(folds)

static void feed(struct folds *folds, enum event_kind kind, unsigned task,
		 const struct trace_function *function, uint64_t total_ns)
{
	struct event event = {
		.kind = kind, .task = &tasks[task], .function = function, .total_ns = total_ns
	};

	event.depth = kind == EVENT_ENTRY ? folds->depths[task]++ : --folds->depths[task];
	call_graph_add(folds->graph, &event);
	function_stats_add(folds->stats, &event);
}

static void call(struct folds *folds, unsigned task, const struct trace_function *function,
		 uint64_t total_ns)
{
	feed(folds, EVENT_ENTRY, task, function, 0);
	feed(folds, EVENT_EXIT, task, function, total_ns);
}

static void test_deep_recursion_needs_no_stack(G_GNUC_UNUSED void **state)
{
	AUTO(folds) struct folds *folds = folds_new(0);
	unsigned nodes = 0;

	for (unsigned i = 0; i < DEEP; i++)
		feed(folds, EVENT_ENTRY, 0, i % 2 ? &other : &first, 0);
	for (unsigned i = DEEP; i--;)
		feed(folds, EVENT_EXIT, 0, i % 2 ? &other : &first, DEEP - i);
	const struct call_node *root = call_graph_root(folds->graph, NULL);
	g_autoptr(GPtrArray) found = call_node_find_outermost(root, "g");
	AUTO(call_graph) struct call_graph *merged = call_graph_merge(found);

	for (const struct call_node *node = root; node; node = call_node_next(node, root))
		assert_int_equal(node->depth, nodes++);
	assert_int_equal(nodes, DEEP + 1);
	assert_int_equal(root->total_ns, DEEP);
	assert_int_equal(found->len, 1);
	assert_int_equal(call_graph_size(merged), DEEP);
	assert_int_equal(function_stats_row(folds->stats, 1)->total_ns, DEEP);
	assert_int_equal(function_stats_row(folds->stats, 0)->calls, DEEP / 2);
	assert_int_equal(function_stats_row(folds->stats, 0)->total_ns, DEEP - 1);
}

static void test_a_call_in_another_thread_is_no_recursion(G_GNUC_UNUSED void **state)
{
	AUTO(folds) struct folds *folds = folds_new(0);

	feed(folds, EVENT_ENTRY, 0, &first, 0);
	call(folds, 1, &first, 30);
	feed(folds, EVENT_EXIT, 0, &first, 100);
	assert_int_equal(function_stats_row(folds->stats, 0)->total_ns, 130);
	assert_int_equal(call_graph_root(folds->graph, NULL)->first_child->calls, 2);
	assert_null(call_graph_root(folds->graph, NULL)->first_child->first_child);
}

static unsigned count_nodes(unsigned flags)
{
	AUTO(folds) struct folds *folds = folds_new(flags);

	call(folds, 0, &first, 1);
	call(folds, 0, &overload, 1);
	call(folds, 1, &first, 1);
	return call_graph_size(folds->graph);
}

static void test_flags_keep_sessions_and_overloads_apart(G_GNUC_UNUSED void **state)
{
	assert_int_equal(count_nodes(0), 2);
	assert_int_equal(count_nodes(CALL_GRAPH_KEEP_OVERLOADS), 3);
	assert_int_equal(count_nodes(CALL_GRAPH_PER_SESSION), 4);
	assert_int_equal(count_nodes(CALL_GRAPH_PER_SESSION | CALL_GRAPH_KEEP_OVERLOADS), 5);
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void test_percentiles_are_within_one_64th(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (unsigned calls = 1; calls < 5000; calls += calls / 2 + 1) {
		AUTO(folds) struct folds *folds = folds_new(0);
		g_autoptr(GArray) times = ARRAY_NEW(uint64_t);

		for (unsigned i = 0; i < calls; i++) {
			uint64_t ns = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >>
				      g_rand_int_range(random, 0, 64);

			g_array_append_val(times, ns);
			call(folds, 0, &first, ns);
		}
		g_array_sort(times, compare_times);
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t exact =
				g_array_index(times, uint64_t, (calls * percent + 99) / 100 - 1);
			uint64_t got = function_row_percentile(function_stats_row(folds->stats, 0),
							       percent);

			assert_true(MAX(got, exact) - MIN(got, exact) <= exact / 64);
		}
	}
}

static void test_octaves_split_exactly_at_powers_of_two(G_GNUC_UNUSED void **state)
{
	struct histogram histogram = { 0 };

	for (unsigned power = 64; power--;) {
		histogram_add(&histogram, UINT64_C(1) << power);
		histogram_add(&histogram, (UINT64_C(1) << power) - 1);
	}
	histogram_add(&histogram, UINT64_MAX);
	for (unsigned power = 0; power < 64; power++)
		assert_int_equal(histogram_count_octave(&histogram, power), power ? 2 : 3);
	histogram_clear(&histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_deep_recursion_needs_no_stack),
		cmocka_unit_test(test_a_call_in_another_thread_is_no_recursion),
		cmocka_unit_test(test_flags_keep_sessions_and_overloads_apart),
		cmocka_unit_test(test_percentiles_are_within_one_64th),
		cmocka_unit_test(test_octaves_split_exactly_at_powers_of_two),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
