/* Sums calls up by function as they happen, in memory that does not grow with their number. */
#pragma once

#include "user/trace/common/details.h"
#include "user/view/model/top_rows.h"

struct top_stats;
struct top_stats *top_stats_new(void);
void top_stats_free(struct top_stats *stats);
DEFINE_AUTO(top_stats)

/*
 * The same for an equal name and place. It lives as long as the stats. The place, which may be
 * NULL, is shown once a second function has the name.
 */
struct top_function *top_stats_function_at(struct top_stats *stats, const char *name,
					   const char *place);

static inline struct top_function *top_stats_function(struct top_stats *stats, const char *name)
{
	return top_stats_function_at(stats, name, NULL);
}

/* For how long, since the start, its calls may have gone unseen. */
void top_function_set_unwatched(struct top_function *function, uint64_t ns);

/* A call that is not `is_new` began before it was seen: it has a time, but is not counted. */
void top_stats_enter(struct top_stats *stats, int tid, uint64_t time, struct top_function *function,
		     bool is_new);
/* If the call has not `returned` at `time`, its duration is unknown and is left out of the p99. */
void top_stats_exit(struct top_stats *stats, int tid, uint64_t time, bool returned);
/* What tracing has cost the thread since its last entry or exit. */
void top_stats_cost(struct top_stats *stats, int tid, uint64_t cost_ns);
/* A span counts when it ends. It takes nothing off the times of calls. */
struct top_function *top_stats_span(struct top_stats *stats, const struct named_event *end);
void top_stats_switch_out(struct top_stats *stats, int tid, uint64_t time);
void top_stats_switch_in(struct top_stats *stats, int tid, uint64_t time);
/* A wait for the tracer is left out of all times. Its start may be reported before it ends. */
void top_stats_begin_wait(struct top_stats *stats, int tid, uint64_t start);
void top_stats_wait(struct top_stats *stats, int tid, uint64_t start, uint64_t end);
/* Its open calls count up to its last event, or to `time` if it is asleep. */
void top_stats_end_thread(struct top_stats *stats, int tid, uint64_t time);

enum top_period {
	TOP_INTERVAL,
	TOP_WHOLE_RUN,
};

/*
 * Adds to `table` a row for each function that ran in the period, and begins that period anew. Open
 * calls count up to `time`. The rows point into the stats.
 */
void top_stats_take(struct top_stats *stats, enum top_period period, uint64_t time,
		    struct top_table *table);
