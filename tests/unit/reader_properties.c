/* Random call trees survive writing, reading and each filter. The model works on whole trees. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>
#include <limits.h>

#include "tests/support/filter_words.h"
#include "tests/support/scripted_trace.h"
#include "user/base/containers.h"
#include "user/base/units.h"

#define SEEDS 150
#define THREADS 3
#define MAX_DEPTH 7
#define SLEEP (-1)

static const char *const names[] = { "a", "bb", "ccc", "dddd", "eeeee", "ffffff" };

struct call {
	int name; /* an index into `names`, or SLEEP */
	unsigned start_us;
	unsigned end_us;
	GPtrArray *children;
};

/* Each of the first five is an index into `names`, or NONE. */
#define NONE (-2)
struct choice {
	int filter, notrace, hide, caller, trace;
	unsigned depth, min_us, min_size;
};

struct model_scope {
	bool selected;
	unsigned levels_left;
	unsigned depth;
};

static void call_free(void *pointer)
{
	struct call *call = pointer;

	g_ptr_array_unref(call->children);
	g_free(call);
}

static struct call *grow(GRand *random, GString *script, unsigned *clock, int depth)
{
	struct call *call = g_new0(struct call, 1);

	call->children = g_ptr_array_new_with_free_func(call_free);
	call->name = g_rand_int_range(random, depth ? SLEEP : 0, G_N_ELEMENTS(names));
	call->start_us = *clock += g_rand_int_range(random, 1, 4);
	if (call->name == SLEEP)
		g_string_append_printf(script, "%u out\n", *clock);
	else
		g_string_append_printf(script, "%u > %s\n", *clock, names[call->name]);
	for (int left = g_rand_int_range(random, depth < 2 ? 3 : 0, 4);
	     call->name != SLEEP && depth < MAX_DEPTH && left; left--)
		g_ptr_array_add(call->children, grow(random, script, clock, depth + 1));
	call->end_us = *clock += g_rand_int_range(random, 1, 30);
	g_string_append_printf(script, "%u %s\n", *clock, call->name == SLEEP ? "in" : "<");
	return call;
}

/* -t, -C and the trace action keep a call for its own sake or for that of a call beneath it. */
static bool survives(const struct call *call, const struct choice *choice)
{
	if (call->name == choice->trace ||
	    (call->end_us - call->start_us >= choice->min_us &&
	     (choice->caller == NONE || call->name == choice->caller)))
		return true;
	POINTERS_FOREACH (const struct call, child, call->children) {
		if (survives(child, choice))
			return true;
	}
	return false;
}

static unsigned asleep_us(const struct call *call)
{
	unsigned total = call->name == SLEEP ? call->end_us - call->start_us : 0;

	POINTERS_FOREACH (const struct call, child, call->children)
		total += asleep_us(child);
	return total;
}

static void expect(GString *text, const struct call *call, const struct choice *choice,
		   struct model_scope scope)
{
	const char *name = call->name == SLEEP ? "linux:schedule" : names[call->name];

	if (!survives(call, choice) || call->name == choice->notrace)
		return;
	if (call->name == choice->filter) {
		scope.selected = true;
		scope.levels_left = choice->depth ? choice->depth : UINT_MAX;
	}
	bool shown = scope.selected && scope.levels_left && call->name != choice->hide &&
		     (call->name == SLEEP || strlen(name) * 16 >= choice->min_size);

	if (shown) {
		g_string_append_printf(text, "%u > %s %u\n", call->start_us, name, scope.depth++);
		scope.levels_left--;
	}
	POINTERS_FOREACH (const struct call, child, call->children)
		expect(text, child, choice, scope);
	if (shown)
		g_string_append_printf(text, "%u < %s %u %u %u\n", call->end_us, name,
				       scope.depth - 1, call->end_us - call->start_us,
				       asleep_us(call));
}

static void add_pattern(GString *words, char letter, int name, const char *suffix)
{
	if (name != NONE)
		g_string_append_printf(words, "%c:%s%s ", letter, names[name], suffix);
}

static struct reader *open_with(const char *path, const struct choice *choice, const char *range)
{
	g_autoptr(GString) words = g_string_new(NULL);
	struct reader *reader;

	add_pattern(words, 'F', choice->filter, "");
	add_pattern(words, 'N', choice->notrace, "");
	add_pattern(words, 'H', choice->hide, "");
	add_pattern(words, 'C', choice->caller, "");
	add_pattern(words, 'T', choice->trace, "@trace");
	g_autoptr(GArray) specs = filter_specs_from(words->str);
	struct filter_options filter = { .specs = specs,
					 .depth = choice->depth,
					 .min_time_ns = choice->min_us * NS_PER_US,
					 .min_size = choice->min_size };

	must_succeed(reader_new(path, &filter, &(struct reader_options){ .time_range = range },
				&reader));
	return reader;
}

static void check_filters(const char *path, const GPtrArray *trees, const struct choice *choice)
{
	AUTO(reader) struct reader *reader = open_with(path, choice, NULL);
	GString *seen[THREADS];
	uint64_t last_time = 0;
	struct event event;

	for (int i = 0; i < THREADS; i++)
		seen[i] = g_string_new(NULL);
	while (reader_next(reader, &event)) {
		GString *text = seen[event.task->tid - SCRIPT_PID];

		assert_true(event.time >= last_time);
		last_time = event.time;
		g_string_append_printf(
			text, "%" PRIu64 " %c %s %u", (event.time - SCRIPT_EPOCH_NS) / NS_PER_US,
			event.kind == EVENT_ENTRY ? '>' : '<', event.function->name, event.depth);
		if (event.kind == EVENT_EXIT)
			g_string_append_printf(text, " %" PRIu64 " %" PRIu64,
					       event.total_ns / NS_PER_US,
					       event.off_cpu_ns / NS_PER_US);
		g_string_append_c(text, '\n');
	}
	must_succeed(reader_take_error(reader));
	for (int i = 0; i < THREADS; i++) {
		g_autoptr(GString) expected = g_string_new(NULL);

		expect(expected, trees->pdata[i], choice,
		       (struct model_scope){ choice->filter == NONE,
					     choice->depth ? choice->depth : UINT_MAX, 0 });
		assert_string_equal(seen[i]->str, expected->str);
		g_string_free(seen[i], TRUE);
	}
}

/* Whatever -r cuts through, each exit closes the latest entry and everything lies in the range. */
static void check_range(const char *path, const struct choice *choice, unsigned from_us,
			unsigned to_us)
{
	g_autofree char *range = g_strdup_printf("1000.%06u~1000.%06u", from_us, to_us);
	AUTO(reader) struct reader *reader = open_with(path, choice, range);
	struct event open[THREADS][MAX_DEPTH + 1] = { 0 }, event;
	unsigned heights[THREADS] = { 0 };

	while (reader_next(reader, &event)) {
		unsigned *height = &heights[event.task->index];

		assert_in_range(event.time, SCRIPT_EPOCH_NS + from_us * NS_PER_US,
				SCRIPT_EPOCH_NS + to_us * NS_PER_US);
		*height -= event.kind == EVENT_EXIT;
		assert_int_equal(event.depth, *height);
		struct event *entry = &open[event.task->index][*height];

		if (event.kind == EVENT_ENTRY) {
			*entry = event;
			++*height;
		} else {
			assert_ptr_equal(event.function, entry->function);
			assert_int_equal(event.total_ns, event.time - entry->time);
		}
	}
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(heights[i], 0);
}

/* Bit N of `used` turns the Nth filter on. */
static struct choice choose(GRand *random, unsigned used)
{
	int first = g_rand_int_range(random, 0, G_N_ELEMENTS(names));
	int picks[5];

	for (unsigned i = 0; i < G_N_ELEMENTS(picks); i++)
		picks[i] = used & 1 << i ? (int)((first + i) % G_N_ELEMENTS(names)) : NONE;
	return (struct choice){
		picks[0],
		picks[1],
		picks[2],
		picks[3],
		picks[4],
		used & 1 << 5 ? g_rand_int_range(random, 1, 5) : 0,
		used & 1 << 6 ? g_rand_int_range(random, 1, 60) : 0,
		used & 1 << 7 ? g_rand_int_range(random, 1, 80) : 0,
	};
}

static void check_seed(unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func(call_free);
	g_autoptr(GString) script = g_string_new(NULL);
	unsigned clock = 0;

	for (int i = 0; i < THREADS; i++) {
		clock = 0;
		g_string_append_printf(script, "thread %d\n", SCRIPT_PID + i);
		g_ptr_array_add(trees, grow(random, script, &clock, 0));
	}
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script->str);

	/* Each filter alone, then none, then mixtures. */
	for (unsigned round = 0; round < 16; round++) {
		struct choice choice =
			choose(random, round <= 8 ? 1U << round : g_rand_int(random));
		unsigned from_us = g_rand_int_range(random, 0, clock);

		check_filters(scripted_trace_path(trace), trees, &choice);
		check_range(scripted_trace_path(trace), &choice, from_us,
			    g_rand_int_range(random, from_us, clock));
	}
}

static void random_trees_survive_each_filter(G_GNUC_UNUSED void **state)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++)
		check_seed(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_trees_survive_each_filter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
