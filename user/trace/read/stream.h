/* The events that the reader yields, and the means to follow a trace that grows. */
#pragma once

#include "user/trace/common/details.h"
#include "user/trace/common/model.h"

enum event_kind {
	EVENT_ENTRY,
	EVENT_EXIT,
	EVENT_LOST,
	EVENT_INSTANT, /* a point in time or one end of a span, named by `text` */
	EVENT_WAIT,    /* the end of `waited_ns` spent waiting for the tracer, in a shown call */
};

/*
 * Events come in time order, but for the made-up exits at the very end. Those have the time of
 * their task's last event, or of the trace's if the task is asleep, or the end of -r.
 * And the begin of a span comes just before its end, with its own earlier time, if the span had to
 * pass -t or is a wait in a queue.
 */
struct event {
	enum event_kind kind;
	const struct trace_task *task;
	const struct trace_function *function; /* entry, exit and wait */
	uint64_t time;
	uint64_t address;
	unsigned depth;	   /* among the calls shown, from 0 */
	unsigned indent;   /* `depth` plus the inherited calls that never appear in the stream */
	unsigned marks;	   /* enum call_mark; an exit has those of its entry too */
	bool made_up;	   /* added for balance: the trace or -r began or ended inside the call */
	bool is_cut_short; /* exit: made up because the recording ended while the call ran */
	bool switched_off; /* exit: it came after trace_off, so a list of records leaves it out */
	uint64_t total_ns; /* exit, and the end of a span */
	/* Exit. As in uftrace, calls that -D, -N or -H leave out do not count as self time. */
	uint64_t self_ns;
	uint64_t overhead_ns;	/* exit: the part of total_ns that tracing took; in no self time */
	uint64_t off_cpu_ns;	/* exit: the part of total_ns spent switched out */
	uint64_t waited_ns;	/* exit: spent waiting for the tracer, and in none of the above */
	uint64_t earlier_ns;	/* exit: how long the call had run when trace_on revealed it */
	uint64_t calls_beneath; /* exit: recorded at any depth, shown or not */
	uint64_t lost;		/* records */
	/* Arguments ("1, 2"), a result, an instant's name or NULL; valid until the next event. */
	const char *text;
	const struct event_details *details; /* or NULL; until the next event */
};

/* For the end of a span that has a duration, the function as which it is summed up. Else NULL. */
static inline const struct trace_function *event_ended_span(const struct event *event)
{
	return event->kind == EVENT_INSTANT && event->details ? event->details->function : NULL;
}

/* Who ended the sleep that the event ends, or NULL. Its name is not yet printable. */
static inline const struct wakeup *event_wakeup(const struct event *event)
{
	return event->details && event->details->wakeup.time ? &event->details->wakeup : NULL;
}

/* Summarises what is incomplete in the events read so far. */
struct stream_gaps {
	unsigned marks; /* enum call_mark, of any of them */
	bool has_loss;
	bool has_cut_call;
};

struct open_call {
	const struct trace_function *function;
	uint64_t address;
	unsigned marks;
};

/* Lets a reader follow a trace that is still being written. */
struct trace_follower {
	/*
	 * Blocks until more is on disk. Returns the time up to which the files are complete, or
	 * UINT64_MAX once the recording has ended.
	 */
	uint64_t (*wait)(void *context);
	void *context;
};
