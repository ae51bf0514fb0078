/*
 * The spans that a thread has open at hooks. One gets a duration only if all its probes were in
 * place from its begin to its end, and none of the thread's hits was lost.
 */
#pragma once

#include "user/events/events.h"
#include "user/record/collect/event_sink.h"

/* For a callback scope that is not closing yet. */
#define FRAME_UNKNOWN UINT64_MAX

/* Tells later whether a hook's probes have all been in place since. */
struct hook_stamp {
	const struct event_hook *hook;
	uint64_t mutings;
};

/* Returns false if one of the probes is muted now. */
bool hook_stamp_take(const struct event_hook *hook, struct hook_stamp *stamp);
bool hook_stamp_holds(struct hook_stamp stamp);

struct hook_span {
	struct hook_stamp stamp;
	uint64_t frame;	 /* in which it ends */
	uint64_t object; /* a callback's scope, or a request of the pool */
	bool has_begun;
	char *title;
	uint64_t flow;
};

/* The next two return NULL if there is none. The result is valid until the thread's spans change.
 */
struct hook_span *hook_spans_innermost(const struct thread *thread);
struct hook_span *hook_spans_find(const struct thread *thread, enum hook_role role,
				  uint64_t object);
/* Adds a span that has not begun yet. Returns NULL if its probes are not all in place. */
struct hook_span *hook_spans_push(struct thread *thread, const struct hit *hit, uint64_t frame,
				  uint64_t object);
/* Takes `title`, which may be NULL. */
void hook_span_begin(struct thread *thread, struct hook_span *span, uint64_t time, char *title);
/* Ends the span of the hit's frame. Those of deeper frames have ended unseen. */
void hook_spans_return(struct thread *thread, const struct hit *hit);
/* Ends `outermost`, or all if it is NULL, with the spans within it. */
void hook_spans_end(struct thread *thread, const struct hook_span *outermost, uint64_t time,
		    enum span_ending ending);
