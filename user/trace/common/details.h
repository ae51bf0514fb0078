/* What a trace holds beyond calls, as the writer takes it and the reader gives it back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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
	const char *place; /* a module or a script, or NULL */
	unsigned line;	   /* 0 if unknown */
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

/* An estimate of what tracing cost the target. */
struct tracing_cost {
	uint64_t total_ns;
	uint64_t per_call_ns; /* what a recorded call adds to its caller's time */
};
