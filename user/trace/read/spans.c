#include "user/trace/read/spans.h"

/* What is kept of a begin until its end. */
struct begin {
	uint64_t number;	    /* 0 unless it was shown */
	struct event_details *held; /* if it is to be shown once it passes -t */
};

static void begin_free(struct begin *begin)
{
	if (begin)
		event_details_unref(begin->held);
	g_free(begin);
}
DEFINE_AUTO(begin)

void spans_clear(struct spans *spans)
{
	span_table_free(spans->open);
	event_details_unref(spans->late_begin);
}

static const struct trace_function *function_of(struct spans *spans,
						const struct named_event *event)
{
	return named_event_is_remark(event)
		       ? NULL
		       : &function_table_span(spans->functions, event->name, event->title)->public;
}

static uint64_t min_time_of(const struct spans *spans, const struct trace_function *function)
{
	return function ? rule_min_time(&function->rule, spans->min_time_ns) : 0;
}

static bool add_begin(struct spans *spans, struct span_edge edge, struct event_details *details,
		      bool is_shown)
{
	struct begin *begin = g_new0(struct begin, 1);

	if (is_shown && min_time_of(spans, function_of(spans, &details->named)))
		begin->held = (struct event_details *)event_details_ref(details);
	else if (is_shown)
		begin->number = details->span = ++spans->shown;
	span_table_begin(spans->open, edge, &details->named, begin);
	return begin->number;
}

static bool add_end(struct spans *spans, struct span_edge edge, struct event_details *details,
		    bool is_shown)
{
	const struct span_times *times = &details->named.times;
	const struct trace_function *function = function_of(spans, &details->named);
	bool is_whole = times->begin_time;
	AUTO(begin) struct begin *begin = span_table_end(spans->open, edge, &details->named);

	details->function = times->begin_time ? function : NULL;
	details->span = begin ? begin->number : 0;
	if (details->span)
		return true;
	if (times->total_ns < min_time_of(spans, function))
		return false;
	if (!(is_whole ? is_shown : begin && begin->held))
		return is_shown;
	event_details_unref(spans->late_begin);
	spans->late_begin = is_whole ? event_details_split_begin(details) : TAKE(begin->held);
	details->span = spans->late_begin->span = ++spans->shown;
	return true;
}

bool spans_add(struct spans *spans, struct event *event, struct event_details *details,
	       uint64_t waited_ns, bool is_shown)
{
	struct span_edge edge = { event->task->pid, event->task->tid, event->time, waited_ns };
	const struct named_event *named = &details->named;

	/* The instant that starts a flow means nothing without the spans that -t leaves out. */
	if (named->phase == EVENT_PHASE_INSTANT)
		return is_shown && !(named->flow && spans->min_time_ns);
	if (!spans->open)
		spans->open = span_table_new((GDestroyNotify)begin_free);
	if (event_phase_begins(named->phase))
		return add_begin(spans, edge, details, is_shown);
	if (!add_end(spans, edge, details, is_shown))
		return false;
	if (named->times.begin_time) {
		event->total_ns = named->times.total_ns;
		event->self_ns = named->times.self_ns;
		event->waited_ns = event->time - named->times.begin_time - event->total_ns;
	}
	return true;
}
