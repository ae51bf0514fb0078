/*
 * The one writer. It buffers records and puts them on disk after the symbols, task lines and info
 * that they need, so a trace cut off at any moment opens up to that point.
 */
#pragma once

#include <sys/resource.h>

#include "user/base/error.h"
#include "user/trace/common/details.h"
#include "user/trace/common/directory_claim.h"
#include "user/trace/write/item.h"
#include "user/trace/write/writer_symbol.h"

struct writer;
struct writer_session;
struct writer_thread;
struct writer_stream;

struct writer_options {
	const char *exe_name;
	const char *build_id; /* hex, or NULL */
	const char *command_line;
	uint64_t min_time_ns;	/* stored as the default -t of every view */
	uint64_t max_bytes;	/* 0 for no limit */
	uint64_t history_bytes; /* if not 0, records stay in memory: see writer_snapshot() */
	bool glob_patterns;
};

/*
 * Moves an earlier trace at `directory` to ".old". Refuses to replace anything else, or a trace
 * that is being recorded. With a NULL directory the writer keeps nothing.
 */
MUST_CHECK struct error *writer_new(const char *directory, const struct writer_options *options,
				    struct writer **out);
/* Writes nothing: call writer_close() first. */
void writer_free(struct writer *writer);
DEFINE_AUTO(writer)

/* An address space. `parent_pid` is 0 unless a fork made it. The writer owns all handles. */
struct writer_session *writer_add_session(struct writer *writer, uint64_t time, int pid,
					  int parent_pid, const char *exe_name);
void writer_set_command_line(struct writer_session *session, const char *command_line);
/* Ends the session. The handle must not be used again. */
void writer_end_session(struct writer_session *session);
/* Also for a thread that goes on in a new session after an exec. */
struct writer_thread *writer_add_thread(struct writer *writer, uint64_t time, int pid, int tid);
/* A file whose symbols lie within `size` bytes of its base. `build_id` may be NULL. */
struct writer_module *writer_add_module(struct writer *writer, const char *path,
					const char *build_id, uint64_t size);

/* Stores a symbol of a module loaded at `base`. Returns the address for its records. */
uint64_t writer_add_symbol(struct writer_session *session, struct writer_module *module,
			   uint64_t base, const struct writer_symbol *symbol);

/* `marks` is a set of enum call_mark. */
void writer_entry(struct writer_thread *thread, uint64_t time, uint64_t address, unsigned marks);
/* Closes the innermost open call. */
void writer_exit(struct writer_thread *thread, uint64_t time, unsigned marks);

/* The same with details, which are copied. Values need a symbol with a spec. */
void writer_entry_with(struct writer_thread *thread, uint64_t time, uint64_t address,
		       unsigned marks, const struct call_details *details);
void writer_exit_with(struct writer_thread *thread, uint64_t time, unsigned marks,
		      const struct call_details *details);
/* Call it in time order with the thread's entries and exits. The strings may hold any bytes. */
void writer_event(struct writer_thread *thread, uint64_t time, const struct named_event *event);
/* One of uftrace's own events, such as a counter's, with at most 32 bytes of data. */
void writer_builtin_event(struct writer_thread *thread, uint64_t time, unsigned id,
			  const void *data, size_t size);
void writer_lost(struct writer_thread *thread, uint64_t time, uint64_t records);

/* Events of one CPU come in time order. */
void writer_switch_out(struct writer_thread *thread, unsigned cpu, uint64_t time, bool preempted);
void writer_switch_in(struct writer_thread *thread, unsigned cpu, uint64_t time);
/* Says who ended the sleep. Call it just before the switch-in at `switch_in_time`. */
void writer_wakeup(struct writer_thread *thread, uint64_t switch_in_time,
		   const struct wakeup *wakeup);
/* Whether there is room for a run of calls. If so, sets the depth of its outermost records. */
bool writer_takes_calls(const struct writer_thread *thread, unsigned *depth);
void writer_add_calls(struct writer_thread *thread, const struct call_run *run);
/* What tracing has cost up to the entry or exit that comes next, if that is not the usual. */
void writer_cost(struct writer_thread *thread, uint64_t time, uint64_t cost_ns);
/* Records a wait for the tracer. No record of the thread may lie between the two times. */
void writer_wait(struct writer_thread *thread, uint64_t start, uint64_t end);
void writer_thread_name(struct writer_thread *thread, unsigned cpu, uint64_t time,
			const char *name);
/* Views show these three within calls, and if they were `asked_for`, anywhere. */
void writer_thread_birth(struct writer_thread *thread, unsigned cpu, uint64_t time,
			 struct task_birth birth, bool asked_for);
void writer_thread_rename(struct writer_thread *thread, unsigned cpu, uint64_t time,
			  const char *name, bool asked_for);
/* Only the exits of the thread's open calls may follow, and they must come at once. */
void writer_thread_exit(struct writer_thread *thread, unsigned cpu, uint64_t time, bool asked_for);

/*
 * A side file whose layout is the caller's. `name` ends in SIDE_STREAM_SUFFIX. Bytes reach it in
 * the order given, each piece whole or not at all, and after one is dropped at max_bytes so are
 * the rest. A snapshot has all the definitions, followed by the recent records.
 */
struct writer_stream *writer_add_stream(struct writer *writer, const char *name);
/* Whether its records are evicted, while its definitions stay in memory. */
bool writer_stream_evicts(const struct writer_stream *stream);
void writer_stream_define(struct writer_stream *stream, const void *bytes, size_t size);
void writer_stream_record(struct writer_stream *stream, uint64_t time, const void *bytes,
			  size_t size);

/* Adds a note on something that the trace lacks, which `info` and the views repeat. */
void writer_note(struct writer *writer, const char *text);
/* Adds a note that is only information, and does not make the trace incomplete. */
void writer_inform(struct writer *writer, const char *text);
/* The function at `offset` in the module of this base name has inlined copies. */
void writer_inlined_copies(struct writer *writer, const char *module, uint64_t offset,
			   unsigned copies);
void writer_set_cost(struct writer *writer, struct tracing_cost cost);
/*
 * `describe` appends lines of text, which the array then owns, for each snapshot and for the close.
 * They follow the notes in the side text file, and so get only the room that those leave.
 */
void writer_set_closing_lines(struct writer *writer,
			      void (*describe)(void *context, GPtrArray *lines), void *context);
/* How a launched command ended: a wait status. */
void writer_set_exit(struct writer *writer, int status, const struct rusage *usage);

/* Whether enough is buffered that it is time to flush. */
bool writer_wants_flush(const struct writer *writer);
/*
 * Fails with EFBIG at max_bytes and with ENOSPC on a full disk. The trace stays readable, and later
 * flushes write only notes and info.
 */
MUST_CHECK struct error *writer_flush(struct writer *writer);
/* The same, for use while recording: it may leave the elapsed time in info stale. */
MUST_CHECK struct error *writer_flush_progress(struct writer *writer);
/* Flushes and writes the manifest, without which views call the trace cut off. Call it last. */
MUST_CHECK struct error *writer_close(struct writer *writer);

/*
 * With history_bytes: writes the history as a whole trace, with `note`, to the directory
 * snapshot-NUMBER inside the writer's own.
 */
MUST_CHECK struct error *writer_snapshot(struct writer *writer, unsigned number, const char *note);
/* Writes the history to the writer's own directory. No record is to follow. */
MUST_CHECK struct error *writer_save_history(struct writer *writer);
/*
 * Calls `alarm` once, before a record from `time` or later is evicted or when a quarter of the
 * history has been replaced. It may take a snapshot. NULL cancels it.
 */
void writer_watch_history(struct writer *writer, uint64_t time, void (*alarm)(void *context),
			  void *context);
