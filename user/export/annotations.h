/* What the timeline formats say about an event, beyond its name and time. */
#pragma once

#include "user/export/export.h"
#include "user/view/model/overhead.h"

enum annotation {
	ANNOTATION_SRCLINE,
	ANNOTATION_ARGUMENTS,
	ANNOTATION_RETVAL,
	ANNOTATION_ENTRY,
	ANNOTATION_EXIT,
	ANNOTATION_MARKS,
	ANNOTATION_STACK,
	ANNOTATION_WAKER,
	ANNOTATION_CPU_WAIT,
	ANNOTATION_PHASE,
	ANNOTATION_RESULT,
	ANNOTATION_DURATION,
	ANNOTATION_WAITED,
	ANNOTATION_OVERHEAD,
	ANNOTATION_CALL_SITE,
	ANNOTATION_COUNT,
};

extern const char *const annotation_names[ANNOTATION_COUNT];

/*
 * An annotation that does not apply is NULL. Viewers merge the annotations of a slice's two ends,
 * so an entry and its exit never set the same one.
 */
struct annotations {
	char *text[ANNOTATION_COUNT];
};

/* A quick test. If it is false, annotations_add() would add nothing. */
static inline bool annotations_possible(const struct export_job *job, const struct event *event)
{
	return event->details || event->marks || event->made_up || event->waited_ns ||
	       job->view->srcline || call_is_mostly_overhead(event);
}

void annotations_add(struct annotations *annotations, const struct export_job *job,
		     const struct event *event);
void annotations_clear(struct annotations *annotations);

/* The name of an instant, a span or a loss. Free with g_free(). */
char *instant_name(const struct event *event);
/* Returns NULL unless bputrace recorded it as a named event. */
const char *instant_category(const struct event *event);
/* Returns the number of the span that the event begins or ends, or 0. */
uint64_t instant_span(const struct event *event);
