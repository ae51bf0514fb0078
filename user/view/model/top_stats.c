#include "user/view/model/top_stats.h"

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/trace/common/call_times.h"
#include "user/view/model/function_stats.h"

#define PERIODS (TOP_WHOLE_RUN + 1)
#define AWAKE UINT64_MAX

struct figures {
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t overhead_ns;
	struct function_row returned; /* only what a percentile needs */
};

struct top_function {
	char *name;
	char *label; /* the name and the place */
	bool has_namesake;
	struct figures figures[PERIODS];
	uint64_t unwatched_ns;
	uint64_t unwatched_before[PERIODS];
};

struct open_frame {
	struct top_function *function;
	struct call_times times;
	uint64_t counted_total_ns;
	uint64_t counted_self_ns;
	uint64_t counted_overhead_ns;
	bool is_new;
	bool is_outermost; /* of the open calls to its function */
};

struct sleep {
	uint64_t start;
	uint64_t end;
};

/* Frames and sleeps are timed by own_time(). */
struct watched_thread {
	GArray *frames;
	GHashTable *open_functions;
	GArray *sleeps; /* those not yet taken out of a call's self time */
	uint64_t asleep_since;
	uint64_t sleep_counted_until;
	uint64_t last_time;
	GArray *waits; /* those that a late entry, as under -t, may still precede */
	uint64_t waited_ns;
	uint64_t hit_ns;	/* the latest cost */
	uint64_t waiting_since; /* 0 while it runs */
};

struct top_stats {
	GHashTable *functions; /* by label */
	GHashTable *first_of_name;
	GHashTable *threads; /* by tid */
	struct top_function *schedule;
	uint64_t last_taken;
};

static void function_free(void *pointer)
{
	struct top_function *function = pointer;

	for (int period = 0; period < PERIODS; period++)
		histogram_clear(&function->figures[period].returned.histogram);
	g_free(function->name);
	g_free(function->label);
	g_free(function);
}

static void thread_free(void *pointer)
{
	struct watched_thread *thread = pointer;

	g_array_unref(thread->frames);
	g_hash_table_unref(thread->open_functions);
	g_array_unref(thread->sleeps);
	g_array_unref(thread->waits);
	g_free(thread);
}

struct top_stats *top_stats_new(void)
{
	struct top_stats *stats = g_new0(struct top_stats, 1);

	stats->functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, function_free);
	stats->first_of_name = g_hash_table_new(g_str_hash, g_str_equal);
	stats->threads = table_new(thread_free);
	stats->schedule = top_stats_function(stats, "linux:schedule");
	return stats;
}

void top_stats_free(struct top_stats *stats)
{
	if (!stats)
		return;
	g_hash_table_unref(stats->threads);
	g_hash_table_unref(stats->first_of_name);
	g_hash_table_unref(stats->functions);
	g_free(stats);
}

struct top_function *top_stats_function_at(struct top_stats *stats, const char *name,
					   const char *place)
{
	g_autofree char *label = place ? g_strdup_printf("%s [%s]", name, place) : g_strdup(name);
	struct top_function *function = g_hash_table_lookup(stats->functions, label);
	struct top_function *first = g_hash_table_lookup(stats->first_of_name, name);

	if (function)
		return function;
	function = g_new0(struct top_function, 1);
	function->name = g_strdup(name);
	function->label = TAKE(label);
	g_hash_table_insert(stats->functions, function->label, function);
	if (first)
		first->has_namesake = function->has_namesake = true;
	else
		g_hash_table_insert(stats->first_of_name, function->name, function);
	return function;
}

static struct watched_thread *thread_at(struct top_stats *stats, int tid, uint64_t time)
{
	struct watched_thread *thread = g_hash_table_lookup(stats->threads, KEY(tid));

	if (!thread) {
		thread = g_new0(struct watched_thread, 1);
		thread->frames = ARRAY_NEW(struct open_frame);
		thread->open_functions = table_new(NULL);
		thread->sleeps = ARRAY_NEW(struct sleep);
		thread->waits = ARRAY_NEW(struct tracer_wait);
		thread->asleep_since = AWAKE;
		g_hash_table_insert(stats->threads, KEY(tid), thread);
	}
	thread->last_time = MAX(thread->last_time, time);
	/* A later event shows that the thread runs, even if the end of its wait was lost. */
	if (time > thread->waiting_since)
		thread->waiting_since = 0;
	return thread;
}

/* Reads the thread's own clock, also for a time in the past or in a wait that has no end yet. */
static uint64_t own_time(const struct watched_thread *thread, uint64_t time)
{
	time = MIN(time, thread->waiting_since ?: time);
	if (!thread->waits->len)
		return time_excess(time, thread->waited_ns);
	return own_clock(array_floor(thread->waits, time) ?: (void *)thread->waits->data, time);
}

static void forget_waits(struct watched_thread *thread, uint64_t until)
{
	unsigned count = 0;

	ARRAY_FOREACH (const struct tracer_wait, wait, thread->waits)
		count += wait->end <= until;
	if (count)
		g_array_remove_range(thread->waits, 0, count);
}

static void add(struct top_function *function, uint64_t calls, uint64_t total_ns, uint64_t self_ns)
{
	for (int period = 0; period < PERIODS; period++) {
		function->figures[period].calls += calls;
		function->figures[period].total_ns += total_ns;
		function->figures[period].self_ns += self_ns;
	}
}

static void add_duration(struct top_function *function, uint64_t ns)
{
	for (int period = 0; period < PERIODS; period++) {
		struct function_row *returned = &function->figures[period].returned;

		returned->total.min_ns = returned->calls++ ? MIN(returned->total.min_ns, ns) : ns;
		returned->total.max_ns = MAX(returned->total.max_ns, ns);
		histogram_add(&returned->histogram, ns);
	}
}

/* Takes the sleeps that began before `time` out of the self time of the innermost call. */
static void charge_sleeps(struct watched_thread *thread, uint64_t time)
{
	unsigned count = 0;

	ARRAY_FOREACH (const struct sleep, sleep, thread->sleeps) {
		if (sleep->start >= time)
			break;
		if (thread->frames->len)
			call_add_child(&ARRAY_LAST(struct open_frame, thread->frames)->times,
				       sleep->end - sleep->start, sleep->end - sleep->start);
		count++;
	}
	if (count)
		g_array_remove_range(thread->sleeps, 0, count);
}

static void count_sleep(struct top_stats *stats, struct watched_thread *thread, uint64_t time)
{
	struct sleep sleep = { thread->sleep_counted_until, time };

	if (thread->asleep_since == AWAKE || sleep.end <= sleep.start)
		return;
	add(stats->schedule, 0, sleep.end - sleep.start, sleep.end - sleep.start);
	g_array_append_val(thread->sleeps, sleep);
	thread->sleep_counted_until = time;
}

/* Adds what the call has gained since it was last counted. */
static void count_frame(struct open_frame *frame, uint64_t lasted, struct call_split split)
{
	uint64_t total = time_excess(lasted, frame->counted_total_ns);
	uint64_t self = time_excess(split.self_ns, frame->counted_self_ns);
	uint64_t overhead = time_excess(split.overhead_ns, frame->counted_overhead_ns);

	frame->counted_total_ns += total;
	frame->counted_self_ns += self;
	frame->counted_overhead_ns += overhead;
	add(frame->function, 0, frame->is_outermost ? total : 0, self);
	for (int period = 0; frame->is_outermost && period < PERIODS; period++)
		frame->function->figures[period].overhead_ns += overhead;
}

static uint64_t lasted_until(const struct open_frame *frame, uint64_t now)
{
	return call_total_ns(&frame->times, MAX(now, frame->times.start));
}

/* An open child counts as if it returned at `time`. */
static void count_open_calls(struct top_stats *stats, struct watched_thread *thread, uint64_t time)
{
	struct call_split split = { 0 };
	uint64_t lasted = 0;

	time = own_time(thread, MAX(time, thread->last_time));
	count_sleep(stats, thread, time);
	charge_sleeps(thread, time);
	for (unsigned level = thread->frames->len; level-- > 0;) {
		struct open_frame *frame = &g_array_index(thread->frames, struct open_frame, level);
		struct call_times times = frame->times;

		call_add_child(&times, lasted, 0);
		times.child_overhead_ns += split.overhead_ns;
		lasted = lasted_until(frame, time);
		split = call_split(&times, lasted);
		count_frame(frame, lasted, split);
	}
}

void top_stats_cost(struct top_stats *stats, int tid, uint64_t cost_ns)
{
	struct watched_thread *thread = thread_at(stats, tid, 0);

	thread->hit_ns = cost_ns;
	if (thread->frames->len)
		ARRAY_LAST(struct open_frame, thread->frames)->times.cost_ns += cost_ns;
}

void top_stats_enter(struct top_stats *stats, int tid, uint64_t time, struct top_function *function,
		     bool is_new)
{
	struct watched_thread *thread = thread_at(stats, tid, time);
	struct open_frame frame = { .function = function,
				    .times.start = own_time(thread, time),
				    .is_new = is_new,
				    .is_outermost =
					    g_hash_table_add(thread->open_functions, function) };

	charge_sleeps(thread, frame.times.start);
	g_array_append_val(thread->frames, frame);
	add(function, is_new, 0, 0);
}

void top_stats_exit(struct top_stats *stats, int tid, uint64_t time, bool returned)
{
	struct watched_thread *thread = thread_at(stats, tid, time);
	struct open_frame *frame = ARRAY_LAST(struct open_frame, thread->frames);

	forget_waits(thread, time);
	time = own_time(thread, time);
	charge_sleeps(thread, time);
	uint64_t lasted = lasted_until(frame, time);

	if (thread->frames->len > 1)
		count_frame(frame, lasted,
			    call_return(&frame->times, lasted, thread->hit_ns, frame->function,
					&frame[-1].times));
	else
		count_frame(frame, lasted, call_split(&frame->times, lasted));
	thread->hit_ns = 0;
	if (frame->is_new && returned)
		add_duration(frame->function, lasted);
	if (frame->is_outermost)
		g_hash_table_remove(thread->open_functions, frame->function);
	array_drop_last(thread->frames);
}

void top_function_set_unwatched(struct top_function *function, uint64_t ns)
{
	function->unwatched_ns = MAX(function->unwatched_ns, ns);
}

struct top_function *top_stats_span(struct top_stats *stats, const struct named_event *end)
{
	g_autofree char *title = end->title ? text_printable(end->title) : NULL;
	g_autofree char *label =
		title ? g_strconcat(end->name, " [", title, "]", NULL) : g_strdup(end->name);
	struct top_function *function = top_stats_function(stats, label);

	add(function, 1, end->times.fresh_ns, end->times.self_ns);
	if (!end->ending)
		add_duration(function, end->times.total_ns);
	return function;
}

void top_stats_switch_out(struct top_stats *stats, int tid, uint64_t time)
{
	struct watched_thread *thread = thread_at(stats, tid, time);

	thread->asleep_since = thread->sleep_counted_until = own_time(thread, time);
	add(stats->schedule, 1, 0, 0);
}

void top_stats_switch_in(struct top_stats *stats, int tid, uint64_t time)
{
	struct watched_thread *thread = thread_at(stats, tid, time);

	time = own_time(thread, time);
	count_sleep(stats, thread, time);
	add_duration(stats->schedule, time_excess(time, thread->asleep_since));
	thread->asleep_since = AWAKE;
}

void top_stats_begin_wait(struct top_stats *stats, int tid, uint64_t start)
{
	struct watched_thread *thread = thread_at(stats, tid, 0);

	thread->waiting_since = thread->waiting_since ?: start;
}

void top_stats_wait(struct top_stats *stats, int tid, uint64_t start, uint64_t end)
{
	struct watched_thread *thread = thread_at(stats, tid, end);
	struct tracer_wait wait = { start, end, thread->waited_ns };

	thread->waiting_since = 0;
	thread->waited_ns += time_excess(end, start);
	g_array_append_val(thread->waits, wait);
}

void top_stats_end_thread(struct top_stats *stats, int tid, uint64_t time)
{
	struct watched_thread *thread = thread_at(stats, tid, 0);

	count_open_calls(stats, thread, thread->asleep_since == AWAKE ? 0 : time);
	g_hash_table_remove(stats->threads, KEY(tid));
}

void top_stats_take(struct top_stats *stats, enum top_period period, uint64_t time,
		    struct top_table *table)
{
	VALUES_FOREACH (struct watched_thread, thread, stats->threads) {
		count_open_calls(stats, thread, time);
		forget_waits(thread, stats->last_taken);
	}
	stats->last_taken = time;
	VALUES_FOREACH (struct top_function, function, stats->functions) {
		struct figures *figures = &function->figures[period];
		struct top_row row = {
			function->has_namesake ? function->label : function->name,
			{ [TOP_CALLS] = figures->calls,
			  [TOP_TOTAL] = figures->total_ns,
			  [TOP_SELF] = figures->self_ns,
			  [TOP_P99] = function_row_percentile(&figures->returned, 99) },
			/* A cost is reported after its time, which may lie in the period before. */
			.overhead_ns = MIN(figures->overhead_ns, figures->total_ns),
			.unwatched_ns = function->unwatched_ns - function->unwatched_before[period]
		};

		if (figures->calls || figures->total_ns)
			g_array_append_val(table->rows, row);
		histogram_clear(&figures->returned.histogram);
		*figures = (struct figures){ 0 };
		function->unwatched_before[period] = function->unwatched_ns;
	}
}
