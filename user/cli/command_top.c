#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/cli/commands.h"
#include "user/cli/summary.h"
#include "user/plan/describe.h"
#include "user/record/recorder.h"
#include "user/tui/top_display.h"
#include "user/view/model/top_stats.h"

#define REFRESH_NS NS_PER_SEC

struct top {
	const struct config *config;
	enum top_key key;
	struct top_stats *stats;
	GHashTable *functions; /* struct function -> struct top_function */
	GHashTable *events;    /* struct top_function of a span -> the interned name of its event */
	struct top_display *display; /* NULL until the recording has begun */
	uint64_t start;
	uint64_t end; /* of the latest thread to end; all end with the recording */
	uint64_t interval_start;
	uint64_t lost_before;
	uint64_t recorded_before;
	char *muted; /* kept here, since the functions are gone once the recording is over */
	unsigned muted_count;
};

/* What tells a function from another of its name. As in a report, overloads are one function. */
static char *place_of(const struct function *function)
{
	const struct module *module = function->module;

	if (function->import || !module->binary)
		return NULL;
	g_autofree char *file = text_printable(path_base_name(module->path));
	bool is_static = function->selection->type == 't' &&
			 (!g_str_has_prefix(function->name, "_Z") ||
			  g_str_has_prefix(function->name, "_ZL") ||
			  g_str_has_prefix(function->name, "_ZN12_GLOBAL__N_"));

	return is_static ? g_strdup_printf("%s+%#" PRIx64, file,
					   function->address - module->binary->base)
			 : TAKE(file);
}

static void on_entry(void *context, int tid, uint64_t time, const struct function *function,
		     unsigned marks)
{
	struct top *top = context;
	struct top_function *known = g_hash_table_lookup(top->functions, function);

	if (!known) {
		g_autofree char *name = function_display_name(function);
		g_autofree char *place = place_of(function);

		known = top_stats_function_at(top->stats, name, place);
		g_hash_table_insert(top->functions, (void *)function, known);
	}
	top_stats_enter(top->stats, tid, time, known,
			!(marks & (MARK_ENTERED_EARLIER | MARK_RESUMED)));
}

static void on_exit_of_call(void *context, int tid, uint64_t time, unsigned marks)
{
	top_stats_exit(((struct top *)context)->stats, tid, time,
		       !(marks & (MARK_END_UNSEEN | MARK_SUSPENDED)));
}

static void on_cost(void *context, int tid, uint64_t cost_ns)
{
	top_stats_cost(((struct top *)context)->stats, tid, cost_ns);
}

static void on_span(void *context, const struct named_event *end)
{
	struct top *top = context;
	struct top_function *function = top_stats_span(top->stats, end);

	if (!g_hash_table_contains(top->events, function))
		g_hash_table_insert(top->events, function, (void *)g_intern_string(end->name));
}

static void on_switch_out(void *context, int tid, uint64_t time)
{
	top_stats_switch_out(((struct top *)context)->stats, tid, time);
}

static void on_switch_in(void *context, int tid, uint64_t time)
{
	top_stats_switch_in(((struct top *)context)->stats, tid, time);
}

static void on_begin_wait(void *context, int tid, uint64_t start)
{
	top_stats_begin_wait(((struct top *)context)->stats, tid, start);
}

static void on_wait(void *context, int tid, uint64_t start, uint64_t end)
{
	top_stats_wait(((struct top *)context)->stats, tid, start, end);
}

static void on_thread_end(void *context, int tid)
{
	struct top *top = context;

	top->end = now_ns();
	top_stats_end_thread(top->stats, tid, top->end);
}

static void update_coverage(struct top *top, const struct outcome *outcome)
{
	GHashTableIter iter;
	void *subject, *function;

	for (g_hash_table_iter_init(&iter, top->functions);
	     g_hash_table_iter_next(&iter, &subject, &function);)
		top_function_set_unwatched(function, outcome_unwatched_ns(outcome, subject));
	for (g_hash_table_iter_init(&iter, top->events);
	     g_hash_table_iter_next(&iter, &function, &subject);)
		top_function_set_unwatched(function, outcome_unwatched_ns(outcome, subject));
}

static struct top_table *take_table(struct top *top, enum top_period period, uint64_t time,
				    const struct outcome *outcome)
{
	struct top_table *table = top_table_new();

	table->is_whole_run = period == TOP_WHOLE_RUN;
	table->start_ns = table->is_whole_run ? 0 : top->interval_start - top->start;
	table->end_ns = time - top->start;
	table->lost_calls = outcome->lost_calls - (table->is_whole_run ? 0 : top->lost_before);
	table->muted = g_strdup(top->muted);
	table->recorded_ns = outcome->recorded_ns;
	if (!table->is_whole_run)
		table->recorded_ns = top->recorded_before
					     ? outcome->recorded_ns - top->recorded_before
					     : table->end_ns - table->start_ns;
	update_coverage(top, outcome);
	top_stats_take(top->stats, period, time, table);
	top->recorded_before = outcome->recorded_ns;
	top->interval_start = time;
	top->lost_before = outcome->lost_calls;
	return table;
}

static bool on_tick(void *context, uint64_t time, const struct outcome *outcome)
{
	struct top *top = context;

	if (!top->display) {
		top->start = top->interval_start = time;
		top->display = top_display_new(&top->config->view, top->key);
	}
	if (g_hash_table_size(outcome->muted) != top->muted_count) {
		top->muted_count = g_hash_table_size(outcome->muted);
		g_free(top->muted);
		top->muted = outcome_muted_names(outcome);
	}
	/* While the display is behind, the interval grows and nothing is dropped. */
	if ((time - top->start) / REFRESH_NS > (top->interval_start - top->start) / REFRESH_NS &&
	    top_display_is_ready(top->display))
		top_display_show(top->display, take_table(top, TOP_INTERVAL, time, outcome));
	return !top_display_has_ended(top->display);
}

static struct error *finish(struct top *top, const struct outcome *outcome)
{
	uint64_t end = MAX(top->end, top->interval_start);
	AUTO(top_table) struct top_table *rest = take_table(top, TOP_INTERVAL, end, outcome);
	AUTO(top_table) struct top_table *whole_run = take_table(top, TOP_WHOLE_RUN, end, outcome);

	return top_display_finish(top->display, rest, whole_run);
}

static void top_clear(struct top *top)
{
	top_display_free(top->display);
	g_hash_table_unref(top->functions);
	g_hash_table_unref(top->events);
	top_stats_free(top->stats);
	g_free(top->muted);
}

struct error *command_top(const struct config *config, int *exit_status)
{
	__attribute__((cleanup(top_clear))) struct top top = { .config = config,
							       .stats = top_stats_new(),
							       .functions = table_new(NULL),
							       .events = table_new(NULL) };
	struct call_watcher watcher = { .entry = on_entry,
					.exit = on_exit_of_call,
					.cost = on_cost,
					.span = on_span,
					.switch_out = on_switch_out,
					.switch_in = on_switch_in,
					.begin_wait = on_begin_wait,
					.wait = on_wait,
					.thread_end = on_thread_end,
					.tick = on_tick,
					.context = &top };
	struct recorder_request request = { .options = &config->record,
					    .filter = &config->filter,
					    .command = config->operands,
					    .command_line = "",
					    .watcher = &watcher };
	struct recorder_result result = { 0 };

	TRY(top_key_parse(config->report.sort_keys, &top.key));
	if (config->directory != default_directory)
		notice("--data has no effect on top, which writes no trace");
	AUTO(error) struct error *err = recorder_run(&request, &result);
	AUTO(outcome) struct outcome *outcome = result.outcome;
	AUTO(error)
	struct error *display_error = top.display && outcome ? finish(&top, outcome) : NULL;

	print_summary(outcome, false, err);
	*exit_status = result.exit_status;
	return err ? TAKE(err) : TAKE(display_error);
}
