/*
 * The one reader. It checks bounds, orders events by time, pairs entries with exits and applies the
 * filters, so that every view sees the same balanced stream. Every string it returns is printable.
 */
#pragma once

#include "schema/trace_format.h"
#include "user/base/error.h"
#include "user/filter/selector.h"

struct trace_session {
	unsigned index;
	const char *id;
	const char *exe_name;
	const char *command_line; /* NULL if it was not recorded */
	int pid;
};

struct trace_task {
	unsigned index; /* dense from 0, for a view's own arrays */
	int tid;
	int pid;
	const char *name;
	const struct trace_session *session; /* at the time of the current event */
};

enum function_kind {
	FUNCTION_PLAIN,
	FUNCTION_LIBCALL,
	FUNCTION_SCHEDULE,  /* linux:schedule: off the CPU from its entry to its exit */
	FUNCTION_PREEMPTED, /* linux:schedule (pre-empted) */
};

struct trace_function {
	unsigned index; /* dense from 0, for a view's own arrays */
	enum function_kind kind;
	const char *name;
	const char *module;	 /* the file's base name */
	const char *source_file; /* NULL if unknown */
	unsigned source_line;
	uint64_t size;
	struct rule rule;
};

enum event_kind {
	EVENT_ENTRY,
	EVENT_EXIT,
	EVENT_LOST,
	EVENT_INSTANT, /* a point in time, named by `text` */
};

struct event {
	enum event_kind kind;
	const struct trace_task *task;
	const struct trace_function *function; /* entry and exit */
	uint64_t time;
	uint64_t address;
	unsigned depth;	     /* among the calls shown, from 0 */
	unsigned marks;	     /* enum call_mark; an exit has those of its entry too */
	bool made_up;	     /* added for balance: the trace or -r began or ended inside the call */
	uint64_t total_ns;   /* exit */
	uint64_t self_ns;    /* exit */
	uint64_t off_cpu_ns; /* exit: the part of total_ns spent switched out */
	uint64_t lost;	     /* records */
	const char
		*text; /* arguments, return value or an instant's name, or NULL; until the next */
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

struct reader_options {
	const char *time_range; /* -r */
	const char *tids;	/* --tid */
	const struct trace_follower *follower;
};

struct reader;
MUST_CHECK struct error *reader_new(const char *directory, const struct filter_options *filter,
				    const struct reader_options *options, struct reader **out);
void reader_free(struct reader *reader);
DEFINE_AUTO(reader)

/* False at the end of the trace or on an error. Tasks and functions live as long as the reader. */
bool reader_next(struct reader *reader, struct event *event);
/* NULL at a clean end. */
MUST_CHECK struct error *reader_take_error(struct reader *reader);

/* The item at `index`, or NULL past the last. Functions appear as the stream reaches them. */
const struct trace_session *reader_session(const struct reader *reader, unsigned index);
const struct trace_task *reader_task(const struct reader *reader, unsigned index);
const struct trace_function *reader_function(const struct reader *reader, unsigned index);

/* The value of a line of the info file, such as "cmdline" or "record_date", or NULL. */
const char *reader_info(const struct reader *reader, const char *key);
