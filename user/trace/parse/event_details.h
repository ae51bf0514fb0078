/* What only some events have. */
#pragma once

#include <glib.h>

#include "user/trace/common/details.h"

/* Counts its references. Every string is printable. */
struct event_details {
	char *text;		  /* see struct event */
	GArray *stack;		  /* entry: struct stack_frame, innermost first, or NULL */
	struct named_event named; /* instant: its name is NULL unless bputrace recorded it */
	uint64_t span;		  /* from 1, the same at both ends; 0 if the begin was not shown */
	uint64_t begin_time;	  /* the end of a span: 0 if the trace lacks its begin */
	uint64_t waited_ns;	  /* the part of that span that its thread waited for the tracer */
	struct wakeup wakeup;	  /* the exit of linux:schedule: its time is 0 if there is none */
	GPtrArray *strings;
};

/* Takes `text`, which may be NULL. */
struct event_details *event_details_new(char *text);
/* Keeps them beyond the next event. Both accept NULL. */
const struct event_details *event_details_ref(const struct event_details *details);
void event_details_unref(const struct event_details *details);
/* A printable copy that lasts as long as the details, or NULL for an empty text. */
const char *event_details_keep(struct event_details *details, const char *raw);

/* These return text for g_free(). `phase` is a word to put after the name, or NULL. */
char *named_event_describe(const struct named_event *event, const char *phase);
char *stack_frame_describe(const struct stack_frame *frame);
char *waker_describe(const struct wakeup *wakeup);
