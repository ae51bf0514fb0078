#include "user/view/function_stats.h"

#include "user/base/containers.h"
#include "user/view/name_index.h"

#define OPEN_BUCKETS 128

/* A function that has a call open. */
struct open_function {
	unsigned function;
	unsigned nested_calls;
	unsigned next_in_bucket; /* a position */
};

/*
 * A hash set that tells whether a call is recursive without a walk over the stack. Functions leave
 * it in the reverse order of their arrival, so it is stored as a stack. Position 0 means none.
 */
struct open_set {
	struct open_function *items;
	unsigned top;
	unsigned capacity;
	unsigned buckets[OPEN_BUCKETS];
};

struct function_stats {
	struct name_index names;
	GArray *rows;	   /* struct function_row, by name */
	GArray *open_sets; /* struct open_set, by task */
	bool with_histograms;
};

struct function_stats *function_stats_new(bool with_histograms)
{
	struct function_stats *stats = g_new0(struct function_stats, 1);

	stats->rows = ARRAY_NEW(struct function_row);
	stats->open_sets = ARRAY_NEW(struct open_set);
	stats->with_histograms = with_histograms;
	return stats;
}

void function_stats_free(struct function_stats *stats)
{
	if (!stats)
		return;
	ARRAY_FOREACH (struct function_row, row, stats->rows)
		histogram_clear(&row->histogram);
	ARRAY_FOREACH (struct open_set, set, stats->open_sets)
		g_free(set->items);
	name_index_clear(&stats->names);
	g_array_unref(stats->rows);
	g_array_unref(stats->open_sets);
	g_free(stats);
}

static inline struct open_function *find_open(const struct open_set *set, unsigned function)
{
	for (unsigned at = set->buckets[function % OPEN_BUCKETS]; at;
	     at = set->items[at].next_in_bucket) {
		if (set->items[at].function == function)
			return &set->items[at];
	}
	return NULL;
}

static inline void open_call(struct open_set *set, unsigned function)
{
	struct open_function *outer = find_open(set, function);
	unsigned *bucket = &set->buckets[function % OPEN_BUCKETS];

	if (outer) {
		outer->nested_calls++;
		return;
	}
	if (G_UNLIKELY(++set->top >= set->capacity)) {
		set->capacity = 2 * set->top + 14;
		set->items = g_renew(struct open_function, set->items, set->capacity);
	}
	set->items[set->top] = (struct open_function){ function, 0, *bucket };
	*bucket = set->top;
}

/* Returns whether this was the outermost call to the function. */
static inline bool close_call(struct open_set *set, unsigned function)
{
	struct open_function *open = find_open(set, function);

	if (G_UNLIKELY(!open))
		return true;
	if (open->nested_calls) {
		open->nested_calls--;
		return false;
	}
	set->buckets[function % OPEN_BUCKETS] = open->next_in_bucket;
	set->top--;
	return true;
}

static inline void widen(struct duration_range *range, uint64_t ns)
{
	range->min_ns = MIN(range->min_ns, ns);
	range->max_ns = MAX(range->max_ns, ns);
}

G_GNUC_NO_INLINE static void add_row(struct function_stats *stats,
				     const struct trace_function *function)
{
	struct function_row row = { .function = function,
				    .total.min_ns = UINT64_MAX,
				    .self.min_ns = UINT64_MAX };

	g_array_append_val(stats->rows, row);
}

static inline void count_call(struct function_stats *stats, const struct event *event,
			      bool outermost)
{
	unsigned name = name_index_get(&stats->names, event->function);

	if (G_UNLIKELY(name == stats->rows->len))
		add_row(stats, event->function);
	struct function_row *row = &g_array_index(stats->rows, struct function_row, name);

	row->calls++;
	row->all_calls_ns += event->total_ns;
	row->self_ns += event->self_ns;
	if (outermost) {
		row->total_ns += event->total_ns;
		row->off_cpu_ns += event->off_cpu_ns;
	}
	widen(&row->total, event->total_ns);
	widen(&row->self, event->self_ns);
	if (stats->with_histograms)
		histogram_add(&row->histogram, event->total_ns);
}

void function_stats_add(struct function_stats *stats, const struct event *event)
{
	if (event->kind != EVENT_ENTRY && event->kind != EVENT_EXIT)
		return;
	if (G_UNLIKELY(event->task->index >= stats->open_sets->len))
		g_array_set_size(stats->open_sets, event->task->index + 1);
	struct open_set *set =
		&g_array_index(stats->open_sets, struct open_set, event->task->index);

	if (event->kind == EVENT_ENTRY)
		open_call(set, event->function->index);
	else
		count_call(stats, event, close_call(set, event->function->index));
}

const struct function_row *function_stats_row(const struct function_stats *stats, unsigned index)
{
	if (index >= stats->rows->len)
		return NULL;
	return &g_array_index(stats->rows, struct function_row, index);
}

uint64_t function_row_percentile(const struct function_row *row, unsigned percent)
{
	uint64_t rank = (row->calls * percent + 99) / 100;

	if (rank >= row->calls)
		return row->total.max_ns;
	if (rank <= 1)
		return row->total.min_ns;
	uint64_t estimate = histogram_value_at(&row->histogram, rank);

	return CLAMP(estimate, row->total.min_ns, row->total.max_ns);
}
