#include "user/record/collect/event_sink.h"

#include "user/record/collect/trace_sink.h"
#include "user/trace/common/span_table.h"

/* A program may begin trace events that it never ends. */
#define MAX_OPEN_SPANS 100000

/* What became of a span's begin. */
enum begin_note {
	BEGIN_UNKNOWN,
	BEGIN_WRITTEN,
	BEGIN_HELD,
};

static bool write_event(struct thread *thread, uint64_t time, const struct named_event *event)
{
	if (!thread->output || !thread->sink->filters.enabled)
		return false;
	/* A loss of no calls makes the filter write the open calls that -t holds back. */
	call_filter_lose(thread->filter, time, 0);
	writer_event(thread->output, time, event);
	thread->sink->outcome->events += event->phase == EVENT_PHASE_INSTANT ||
					 event_phase_begins(event->phase) ||
					 event->times.begin_time;
	return true;
}

static void begin_span(struct thread *thread, struct span_edge edge,
		       const struct named_event *event, uint64_t min_time_ns)
{
	struct process *process = thread->process;
	bool is_written = !min_time_ns && write_event(thread, edge.time, event);

	if (span_table_size(process->spans) == MAX_OPEN_SPANS) {
		span_table_free(process->spans);
		process->spans = span_table_new(NULL);
		outcome_note(
			thread->sink->outcome,
			"process %d had %d spans open at once; -t, top and triggers miss those",
			process->pid, MAX_OPEN_SPANS);
	}
	span_table_begin(process->spans, edge, event, KEY(is_written ? BEGIN_WRITTEN : BEGIN_HELD));
}

/* A span that was held back is written whole, since records of its thread may lie within it. */
static void end_span(struct thread *thread, struct span_edge edge, const struct named_event *event,
		     const struct rule *rule, uint64_t min_time_ns)
{
	const struct trace_sink *sink = thread->sink;
	struct named_event timed = *event;
	uintptr_t note = (uintptr_t)span_table_end(thread->process->spans, edge, &timed);
	bool is_timed = timed.times.begin_time;
	bool passes = timed.times.total_ns >= min_time_ns;
	bool fires = (rule->actions & ACTION_SNAPSHOT) && is_timed && !event->ending &&
		     timed.times.total_ns >= rule->snapshot_ns;

	if (note == BEGIN_WRITTEN || (note == BEGIN_UNKNOWN && !is_timed && passes))
		write_event(thread, edge.time, event);
	else if (is_timed && (passes || fires))
		write_event(thread, edge.time, &timed);
	if (!is_timed || !sink->filters.enabled)
		return;
	if (passes && sink->watcher && sink->watcher->span)
		sink->watcher->span(sink->watcher->context, &timed);
	if (fires)
		flight_recorder_slow_span(sink->flight, thread->tid, &timed, edge.time);
}

void named_event_write(struct thread *thread, uint64_t time, const struct named_event *event)
{
	uint64_t usual_ns = thread->sink->filters.options->min_time_ns;

	if (event->phase == EVENT_PHASE_INSTANT || named_event_is_remark(event)) {
		/* The instant that starts a flow means nothing without the spans that -t drops. */
		if (!event->flow || !usual_ns)
			write_event(thread, time, event);
		return;
	}
	struct span_edge edge = { thread->process->pid, thread->tid, time,
				  call_filter_waited_ns(thread->filter) };
	struct rule rule = { 0 };

	selector_match_span(thread->process->tasks->plan->selector, event->name, event->title,
			    &rule);
	if (event_phase_begins(event->phase))
		begin_span(thread, edge, event, rule_min_time(&rule, usual_ns));
	else
		end_span(thread, edge, event, &rule, rule_min_time(&rule, usual_ns));
}
