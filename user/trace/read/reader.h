/*
 * The one reader. It checks bounds, orders events by time, pairs entries with exits and applies the
 * filters, so that every view sees the same balanced stream. Every string it returns is printable.
 */
#pragma once

#include "user/base/error.h"
#include "user/trace/read/stream.h"

struct reader_options {
	const char *time_range;	      /* -r */
	const char *tids;	      /* --tid */
	const char *symbol_directory; /* --with-syms */
	const char *program;	      /* that the user takes the trace to be of, or NULL */
	bool events_outside_calls;    /* --event-full */
	bool events_everywhere;	      /* also in calls that -F, -N or -D leave out */
	bool no_values;		      /* --no-args */
	bool typed_values;	      /* details have `values` as well as text */
	bool no_notes;		      /* the caller shows reader_note() itself */
	bool shows_samples;	      /* so a pattern may match only a sampled function */
	const struct trace_follower *follower;
};

struct reader;
MUST_CHECK struct error *reader_new(const char *directory, const struct filter_options *filter,
				    const struct reader_options *options, struct reader **out);
void reader_free(struct reader *reader);
DEFINE_AUTO(reader)

/* False at the end of the trace or on an error. Tasks and functions live as long as the reader. */
bool reader_next(struct reader *reader, struct event *event);
/*
 * Between events, a view that sums calls up may take a run (call_run.h) in place of the events that
 * it holds. The first returns whether there is one, and the second whether any of it was taken.
 */
struct call_run;
bool reader_begin_run(struct reader *reader, struct call_run *run);
bool reader_end_run(struct reader *reader, const struct call_run *run);
/* Whether the records have ended, so that only the exits of calls still open can follow. */
bool reader_is_at_end(const struct reader *reader);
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
 * Returns a sentence on how the trace is damaged, or NULL past the last: it was not closed, or a
 * file is missing or truncated. Without a manifest, some damage shows only as the files are read.
 */
const char *reader_damage(const struct reader *reader, unsigned index);
/* Adds to those a file that another reader has found truncated. */
void reader_add_truncated_file(struct reader *reader, const char *name);
/* The damage and then the recorder's notes, or NULL past the last. */
const char *reader_note(const struct reader *reader, unsigned index);
/* Only the notes that tell of something that was not recorded. */
const char *reader_shortfall(const struct reader *reader, unsigned index);
/* In how many places the compiler inlined an -F function. The trace lacks those calls. */
unsigned reader_inlined_copies(const struct reader *reader, const struct trace_function *function);

struct stream_gaps reader_gaps(const struct reader *reader);
/* Zero if the trace has no estimate. */
struct tracing_cost reader_cost(const struct reader *reader);
/* Whether events have an overhead_ns. Older traces estimate only the cost of a whole call. */
bool reader_has_record_costs(const struct reader *reader);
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

/*
 * A new array of struct open_call, outermost first: the task's stack at the current event, with the
 * calls that filters leave out. After the last event, the calls whose end the trace does not have.
 */
GArray *reader_open_calls(const struct reader *reader, const struct trace_task *task);

/* The base name of the library that a call to the function leads into, or NULL. */
const char *reader_library_of(struct reader *reader, const struct trace_function *function);

/*
 * The struct trace_symbol, by offset, of the module with the base name of `program`, or if that is
 * NULL of the first session's executable. NULL if there is none.
 */
const GArray *reader_program_symbols(struct reader *reader, const char *program);
