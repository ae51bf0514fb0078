#include "user/trace/read/spans.h"

#include <inttypes.h>

#include "user/base/containers.h"

struct open_span {
	uint64_t time;
	uint64_t waited_ns;
	uint64_t number;
};

void spans_clear(struct spans *spans)
{
	g_clear_pointer(&spans->open, g_hash_table_unref);
}

bool spans_add(struct spans *spans, const struct trace_task *task, uint64_t time,
	       uint64_t waited_ns, struct event_details *details, bool is_shown)
{
	const struct named_event *event = &details->named;

	if (event->phase == EVENT_PHASE_INSTANT)
		return is_shown;
	if (!spans->open)
		spans->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						    (GDestroyNotify)g_array_unref);
	bool is_async = event_phase_is_async(event->phase);
	g_autofree char *identity = g_strdup_printf("%d %d %" PRIx64 " %s\n%s", is_async,
						    is_async ? task->pid : task->tid, event->id,
						    event->name, event->title ?: "");
	GArray *open = g_hash_table_lookup(spans->open, identity);

	if (event_phase_begins(event->phase)) {
		if (!open) {
			open = ARRAY_NEW(struct open_span);
			g_hash_table_insert(spans->open, TAKE(identity), open);
		}
		details->span = is_shown ? ++spans->shown : 0;
		g_array_append_vals(open, &(struct open_span){ time, waited_ns, details->span }, 1);
	} else if (open) {
		const struct open_span *span = ARRAY_LAST(struct open_span, open);

		details->span = span->number;
		details->begin_time = MIN(span->time, time);
		/* An asynchronous span belongs to no thread, and goes on while one waits. */
		if (!is_async)
			details->waited_ns = waited_ns - span->waited_ns;
		if (!g_array_set_size(open, open->len - 1)->len)
			g_hash_table_remove(spans->open, identity);
	}
	return is_shown || details->span;
}
