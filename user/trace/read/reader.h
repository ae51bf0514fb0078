/*
 * The one reader. It checks bounds, orders events by time, pairs entries with exits and applies the
 * filters, so that every view sees the same balanced stream. Every string it returns is printable.
 */
#pragma once

#include "user/base/error.h"
#include "user/filter/selector.h"
#include "user/trace/parse/event_details.h"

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
	int parent_pid; /* 0 unless a traced process forked it */
	uint64_t start_time;
	const char *name;
	const struct trace_session *session; /* at the time of the current event; never NULL */
};

enum function_kind {
	FUNCTION_PLAIN,
	FUNCTION_LIBCALL,
	FUNCTION_SCHEDULE,  /* linux:schedule: off the CPU from its entry to its exit */
	FUNCTION_PREEMPTED, /* linux:schedule (pre-empted) */
	FUNCTION_WAIT,	    /* bputrace:wait: the thread stood still for the tracer */
};

struct trace_function {
	unsigned index; /* dense from 0, for a view's own arrays */
	enum function_kind kind;
	const char *name;
	size_t name_length;
	const char *module;	 /* the file's base name */
	const char *source_file; /* NULL if unknown */
	unsigned source_line;
	uint64_t size;
	uint64_t offset; /* in its module; only to tell it from a namesake */
	struct rule rule;
	/* Use the functions below for these. They change when the stream reaches a namesake. */
	const struct trace_function *same_as;
	const char *place;
	const char *label;
};

/* One function can be reached in several ways, and overloads count as one. This stands for all. */
static inline const struct trace_function *function_identity(const struct trace_function *function)
{
	return function->same_as ? function->same_as : function;
}

/* What tells it from another function of its name, such as "a.c:3". NULL if there is no other. */
static inline const char *function_place(const struct trace_function *function)
{
	return function_identity(function)->place;
}

/* Its name in a view that sums calls up: "worker [a.c:3]" if it has a place, else "worker". */
static inline const char *function_label(const struct trace_function *function)
{
	return function_place(function) ? function_identity(function)->label : function->name;
}

/* Whether a user who asks for `name` means this function. */
static inline bool function_answers_to(const struct trace_function *function, const char *name)
{
	return g_str_equal(function->name, name) || g_str_equal(function_label(function), name);
}

static inline bool function_is_off_cpu(const struct trace_function *function)
{
	return function->kind == FUNCTION_SCHEDULE || function->kind == FUNCTION_PREEMPTED;
}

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
	uint64_t off_cpu_ns;	/* exit: the part of total_ns spent switched out */
	uint64_t waited_ns;	/* exit: spent waiting for the tracer, and in none of the above */
	uint64_t earlier_ns;	/* exit: how long the call had run when trace_on revealed it */
	uint64_t calls_beneath; /* exit: recorded at any depth, shown or not */
	uint64_t lost;		/* records */
	/* Arguments ("1, 2"), a return value or an instant's name, or NULL; until the next. */
	const char *text;
	const struct event_details *details; /* or NULL; until the next event */
};

/* Who ended the sleep that the event ends, or NULL. Its name is not yet printable. */
static inline const struct wakeup *event_wakeup(const struct event *event)
{
	return event->details && event->details->wakeup.time ? &event->details->wakeup : NULL;
}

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
	const char *time_range;	      /* -r */
	const char *tids;	      /* --tid */
	const char *symbol_directory; /* --with-syms */
	bool events_outside_calls;    /* --event-full */
	bool no_values;		      /* --no-args */
	bool no_notes;		      /* the caller shows reader_note() itself */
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

const char *reader_directory(const struct reader *reader);
/*
 * The value of a line of the info file, or NULL. The key is what comes before it, such as "cmdline"
 * or "osinfo:hostname".
 */
const char *reader_info(const struct reader *reader, const char *key);
/*
 * A way in which the trace is not whole, or NULL past the last: it was not closed, or a file is
 * missing or truncated. In a trace without a manifest, some show only as the files are read.
 */
const char *reader_damage(const struct reader *reader, unsigned index);
/* Adds to those a file that another reader has found truncated. */
void reader_add_truncated_file(struct reader *reader, const char *name);
/* The damage and then the recorder's notes, or NULL past the last. */
const char *reader_note(const struct reader *reader, unsigned index);
/* Only the notes that tell of something that was not recorded. */
const char *reader_shortfall(const struct reader *reader, unsigned index);

/* What the events read so far lack. */
struct stream_gaps {
	unsigned marks; /* enum call_mark, of any of them */
	bool has_loss;
	bool has_cut_call;
};

struct stream_gaps reader_gaps(const struct reader *reader);
/* Zero if the trace has no estimate. */
struct tracing_cost reader_cost(const struct reader *reader);
/* Of the machine that recorded the trace, in bytes. */
unsigned reader_word_size(const struct reader *reader);
/* The time of the first call, from which elapsed time counts. */
uint64_t reader_start_time(const struct reader *reader);
/* Whether --tid and -r keep this moment of a thread. */
bool reader_selects(const struct reader *reader, int tid, uint64_t time);
/* Whether -r gives times since reader_start_time() rather than timestamps. */
bool reader_range_is_elapsed(const struct reader *reader);

/* Gives each task its last name and its start time without reading any calls. */
void reader_scan_tasks(struct reader *reader);
/* The size of the task's file of calls. */
uint64_t reader_task_bytes(const struct reader *reader, const struct trace_task *task);

struct open_call {
	const struct trace_function *function;
	uint64_t address;
	unsigned marks;
};

/*
 * A new array of struct open_call, outermost first: the task's stack at the current event, with the
 * calls that filters leave out. After the last event, the calls whose end the trace does not have.
 */
GArray *reader_open_calls(const struct reader *reader, const struct trace_task *task);

/* The base name of the library that a call to the function leads into, or NULL. */
const char *reader_library_of(struct reader *reader, const struct trace_function *function);

struct trace_symbol {
	uint64_t offset;
	uint64_t size;
	const char *name; /* as in the file: mangled, and not yet printable */
	const char
		*library; /* that a library call reached, if it was recorded; not yet printable */
	char type;
};

/* The struct trace_symbol of the first session's executable, by offset; NULL with no session. */
const GArray *reader_executable_symbols(struct reader *reader);
