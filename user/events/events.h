/* The events that -E chooses: USDT probes, and those that come from probing V8. */
#pragma once

#include "schema/usdt.h"
#include "user/binary/symtab.h"
#include "user/events/usdt_notes.h"
#include "user/events/v8_hooks.h"
#include "user/filter/selector.h"
#include "user/values/values.h"

struct events;
/* Sets `*out` to NULL if no event needs a probe and none is to be listed. */
MUST_CHECK struct error *events_new(const struct filter_options *options, struct events **out);
void events_free(struct events *events);
DEFINE_AUTO(events)

/* The kernel's events, which need no probe. */
enum linux_event {
	LINUX_SCHEDULE = 1 << 0,
	LINUX_TASK_NEW = 1 << 1,
	LINUX_TASK_NAME = 1 << 2,
	LINUX_TASK_EXIT = 1 << 3,
};

/*
 * The set of them that -E names. It has LINUX_SCHEDULE by default, and as in uftrace, -E overrides
 * --no-event and --no-sched.
 */
unsigned events_of_linux(const struct filter_options *options);
/* Says which patterns have matched nothing in the files that were looked at. Accepts NULL. */
void events_report_unmatched(const struct events *events);

/* Whether an event is chosen that names JavaScript functions. Accepts NULL. */
bool events_name_functions(const struct events *events);

/* A function or a call site whose calls are events. */
struct event_hook {
	uint64_t address;
	const struct v8_hook *kind;
	struct value_set reads; /* of its leading arguments, `this` included */
	/* The struct probe that its spans depend on. The hooks of one of node's events share it. */
	GPtrArray *probes;
};

/* `events` owns the result. It shares the probes of `peer`, unless that is NULL. */
struct event_hook *events_add_hook(struct events *events, const struct binary *binary,
				   const struct v8_hook *kind, const struct event_hook *peer);
/* Lets the triggers that name a chosen span count as matched. */
void events_expect_spans(const struct events *events, struct selector *selector);

/* The struct event_hook of a file, which `events` owns. Ask once a file. */
GPtrArray *events_find_hooks(struct events *events, const struct binary *binary,
			     const struct symtab *symtab);

/* One USDT probe of one file. It may stand in several places. */
struct usdt_event {
	unsigned id;
	char *name;    /* "provider:name" */
	GArray *notes; /* struct usdt_note */
	unsigned argument_count;
	char formats[MAX_USDT_ARGUMENTS]; /* uftrace's letters; zero for one that is not shown */
	uint8_t sizes[MAX_USDT_ARGUMENTS];
};

/* The struct usdt_event of a file, which must outlive `events`. */
const GPtrArray *events_find_usdt(struct events *events, const struct binary *binary);
/* NULL if there is none. */
const struct usdt_event *events_usdt(const struct events *events, unsigned id);
/* "1, 0x20, "text"", or NULL if it has no arguments. */
char *usdt_event_format(const struct usdt_event *event, const struct value_sample *samples);

/* For --list-event: appends a line for each event that needs no file, or each that a file has. */
void events_list_builtin(GString *text);
void events_list(GString *text, const struct binary *binary, const struct symtab *symtab);
