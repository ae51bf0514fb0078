/*
 * A detail is whatever a record carries besides its time and address: the values of a call, the
 * stack at its entry, the texts of an event, or who ended a sleep. The writer takes details in
 * these types and the reader gives them back. write/detail_records.c encodes those that go to
 * TID.details, and decode/record_file.c decodes them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "schema/trace_format.h"

/*
 * A call's arguments or its result, as uftrace lays them out: in the order of the symbol's spec,
 * each padded to 4 bytes. A string is a 16-bit length and that many bytes. It ends in "..." if it
 * was cut, and four bytes of 0xff stand for NULL.
 */
struct call_values {
	const void *payload;
	size_t size;
	/*
	 * Bit N: value N of the spec could not be read. It still takes its place in the payload.
	 * Such a string holds nothing, or the 8 bytes of its pointer.
	 */
	uint64_t unavailable;
};

struct stack_frame {
	const char *name;
	const char *place; /* a module, a script or a source file, or NULL */
	unsigned line;	   /* 0 if unknown */
	unsigned column;
	unsigned flags; /* enum stack_frame_flag */
};

#define INLINED_MARK " (inlined)"

/* A module has no line, and a built-in function has "[js]" for its place. */
static inline bool stack_frame_is_script(const struct stack_frame *frame)
{
	return frame->place && frame->line && !(frame->flags & STACK_FRAME_COMPILED);
}

/* Where a call was made from. */
struct call_site {
	const char *caller;
	const char *file; /* NULL if it is not known, and the line with it */
	unsigned line;
	unsigned offset; /* of the next instruction in the caller, or 0 if that is not known */
};

struct call_details {
	struct call_values values;	  /* none if its size is 0 */
	const struct stack_frame *frames; /* innermost first; only for an entry */
	size_t frame_count;
	const struct call_site *site; /* or NULL; only for an entry */
};

/* The durations leave out the waits for the tracer. */
struct span_times {
	uint64_t begin_time; /* 0 if it is unknown, and the rest with it */
	uint64_t total_ns;
	uint64_t self_ns;  /* outside the spans within it; calls are not taken off */
	uint64_t fresh_ns; /* outside those of its own name and title, which a sum already has */
};

/*
 * An instant, or one end of a span. An end belongs to the latest open begin with the same name,
 * title and id: in its thread, or for an asynchronous span in its process.
 */
struct named_event {
	enum event_phase phase;
	const char *name;      /* "provider:name" */
	const char *title;     /* or NULL: tells apart the events of one name, as in v8:trace */
	const char *category;  /* or NULL */
	const char *arguments; /* or NULL: text such as "1, 0x20" */
	uint64_t id;
	uint64_t flow;		 /* shared by the events of one request, in order; or 0 */
	enum span_ending ending; /* of an end */
	/* Of an end. An end that is written with them is a whole span, and needs no begin. */
	struct span_times times;
	const GArray *stack; /* for the writer: struct stack_frame, innermost first, or NULL */
};

static inline bool event_phase_begins(enum event_phase phase)
{
	return phase == EVENT_PHASE_BEGIN || phase == EVENT_PHASE_ASYNC_BEGIN;
}

static inline bool event_phase_is_async(enum event_phase phase)
{
	return phase == EVENT_PHASE_ASYNC_BEGIN || phase == EVENT_PHASE_ASYNC_END;
}

struct wakeup {
	uint64_t time;
	enum waker_kind waker;
	int tid; /* these three only for WAKER_THREAD, which need not be traced */
	int pid;
	char name[16];
};

/* The details of one of the reader's events. It is reference-counted; its strings are printable. */
struct event_details {
	char *text;		  /* see struct event */
	GArray *stack;		  /* entry: struct stack_frame, innermost first, or NULL */
	const char *call_site;	  /* entry: "FILE:LINE" or "CALLER+OFFSET", or NULL */
	uint16_t met;		  /* entry: the conditions that its arguments meet, */
	bool is_tested;		  /* if they were enough for all */
	struct named_event named; /* instant: its name is NULL unless bputrace recorded it */
	uint64_t span;		  /* from 1, the same at both ends; 0 if the begin was not shown */
	/* The end of a span that has a duration: the row that it counts towards. Otherwise NULL. */
	const struct trace_function *function;
	struct wakeup wakeup; /* the exit of linux:schedule: its time is 0 if there is none */
	GArray *values; /* entry and exit: struct typed_value if the reader was asked, or NULL */
	GPtrArray *strings;
};

/* Makes the details of a begin for a span that was written whole. They take its stack over. */
struct event_details *event_details_split_begin(struct event_details *end);
/* Takes ownership of `text`, which may be NULL. */
struct event_details *event_details_new(char *text);
/* A reference keeps the details beyond the reader's next event. Both accept NULL. */
const struct event_details *event_details_ref(const struct event_details *details);
void event_details_unref(const struct event_details *details);

/* Whether it is bputrace's own remark on the recording, and nothing that the target did. */
static inline bool named_event_is_remark(const struct named_event *event)
{
	return g_str_has_prefix(event->name, "bputrace:");
}

/* These return text for g_free(). `phase` is a word to put after the name, or NULL. */
char *named_event_describe(const struct named_event *event, const char *phase);
char *named_event_describe_phase(const struct named_event *event);
char *stack_frame_describe(const struct stack_frame *frame);
char *call_site_describe(const struct call_site *site);
/* "FILE:LINE:COLUMN", as far as those are not 0. */
char *source_position_describe(const char *file, unsigned line, unsigned column);
char *waker_describe(const struct wakeup *wakeup);
/* Splits an instant's text into its name and the rest, which loses any parentheses around it. */
char *event_split_text(const struct event_details *details, char **rest);

/* An estimate of what tracing cost the target. */
struct tracing_cost {
	uint64_t total_ns;
	uint64_t per_call_ns; /* what a recorded call adds to its caller's time */
};
