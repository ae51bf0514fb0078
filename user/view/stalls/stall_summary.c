#include "user/view/stalls/stall_summary.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/output/format.h"
#include "user/view/stalls/stall_text.h"

#define MAX_ROWS 20
#define MAX_OWN_FUNCTIONS 3
/* Fewer say little about shares. */
#define MIN_SAMPLES 20

static GList *sorted_values(GHashTable *table, GCompareFunc compare)
{
	return g_list_sort(g_hash_table_get_values(table), compare);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause_sum *a = left, *b = right;

	return COMPARE(b->total_ns, a->total_ns) ?: strcmp(a->cause->label, b->cause->label);
}

static int compare_loops(const void *left, const void *right)
{
	const struct loop_sum *a = left, *b = right;

	return COMPARE(b->longest_ns, a->longest_ns) ?: COMPARE(a->tid, b->tid);
}

static void print_cell(struct output *output, uint64_t ns)
{
	output_text(output, "  ");
	output_duration(output, ns);
}

static void print_rest(struct output *output, GHashTable *rows)
{
	if (g_hash_table_size(rows) > MAX_ROWS)
		output_printf(output, "# and %u more\n", g_hash_table_size(rows) - MAX_ROWS);
}

static void print_causes(struct output *output, const struct stall_finder *finder)
{
	g_autoptr(GList) causes = sorted_values(finder->causes, compare_causes);
	g_autofree char *limit = duration_text(finder->options.min_ns);
	unsigned rows = 0;

	if (!causes)
		return output_printf(output, "# No turn lasted %s or more\n", limit);
	output_printf(output, "#   Stalls       Total     Longest  Cause\n");
	for (GList *item = causes; item && rows++ < MAX_ROWS; item = item->next) {
		const struct cause_sum *sum = item->data;

		output_printf(output, "%10" PRIu64, sum->count);
		print_cell(output, sum->total_ns);
		print_cell(output, sum->longest_ns);
		output_printf(output, "  %s\n", sum->cause->label);
	}
	print_rest(output, finder->causes);
}

static uint64_t percentile(const struct loop_sum *loop, unsigned percent)
{
	uint64_t rank = (loop->count * percent + 99) / 100;

	return rank == loop->count
		       ? loop->longest_ns
		       : MIN(histogram_value_at(&loop->durations, rank), loop->longest_ns);
}

void stall_summary_print(struct output *output, const struct stall_finder *finder)
{
	g_autoptr(GList) loops = sorted_values(finder->loops, compare_loops);
	unsigned rows = 0;

	print_causes(output, finder);
	if (loops)
		output_text(output, "\n#    Turns         p50         p99         Max  Loop\n");
	for (GList *item = loops; item && rows++ < MAX_ROWS; item = item->next) {
		const struct loop_sum *loop = item->data;
		g_autofree char *name = text_printable(loop->name);

		output_printf(output, "%10" PRIu64, loop->count);
		print_cell(output, percentile(loop, 50));
		print_cell(output, percentile(loop, 99));
		print_cell(output, loop->longest_ns);
		if (loop->tid)
			output_printf(output, "  %s [%d]\n", name, loop->tid);
		else
			output_text(output, "  all later loops\n");
	}
	print_rest(output, finder->loops);
}

static int compare_own_times(const void *left, const void *right)
{
	const struct own_time *a = left, *b = right;

	return COMPARE(a->function->origin, b->function->origin)
		       ?: COMPARE(b->samples, a->samples)
				  ?: strcmp(a->function->label, b->function->label);
}

static uint64_t samples_in_calls(const struct stall_finder *finder)
{
	uint64_t total = 0;

	VALUES_FOREACH (const struct own_time, time, finder->own_times)
		total += time->samples;
	return total;
}

bool stall_summary_tells_time(const struct stall_finder *finder)
{
	return samples_in_calls(finder) >= MIN_SAMPLES;
}

static void append_share(GString *text, uint64_t samples, uint64_t total, const char *label)
{
	if (samples && 100 * samples < total)
		g_string_append_printf(text, ", <1%% %s", label);
	else if (samples)
		g_string_append_printf(text, ", ~%.0f%% %s", 100.0 * samples / total, label);
}

/* Names the busiest of the most own functions, and sums up the rest by whose code it is. */
static void notify_own_times(const struct stall_finder *finder)
{
	g_autoptr(GList) times = sorted_values(finder->own_times, compare_own_times);
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t total = samples_in_calls(finder), rest[ORIGIN_SYSTEM + 1] = { 0 };
	unsigned named = 0;

	if (!times || !stall_summary_tells_time(finder))
		return;
	enum code_origin own = ((const struct own_time *)times->data)->function->origin;

	for (GList *item = times; item; item = item->next) {
		const struct own_time *time = item->data;

		if (time->function->origin == own && named++ < MAX_OWN_FUNCTIONS)
			append_share(text, time->samples, total, time->function->label);
		else
			rest[time->function->origin] += time->samples;
	}
	uint64_t runtime = 0;

	for (enum code_origin origin = MAX(own + 1, ORIGIN_RUNTIME_SCRIPT); origin <= ORIGIN_SYSTEM;
	     origin++)
		runtime += rest[origin];
	append_share(text, rest[own], total, "other functions");
	append_share(text, own == ORIGIN_SCRIPT ? rest[ORIGIN_PACKAGE] : 0, total, "packages");
	append_share(text, runtime, total, "the runtime and libraries");
	notice("CPU time beneath the traced calls, by %" PRIu64 " samples:%s", total,
	       text->str + 1);
}

void stall_summary_notify(const struct stall_finder *finder)
{
	const struct stall *stall = finder->longest;

	notify_own_times(finder);
	if (!stall)
		return;
	g_autofree char *duration = duration_text(turn_duration(&stall->turn));
	g_autofree char *time = stall_time_of_day(stall);

	notice("the longest stall of an event loop took %s%s, at %s in thread %u: %s; bputrace stalls shows each",
	       stall->turn.flags ? "at least " : "", duration, time, stall->turn.tid,
	       stall->cause->label);
}
