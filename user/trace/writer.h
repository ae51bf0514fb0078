/*
 * The one writer. It buffers records and puts them on disk after the symbols, task lines and info
 * that they need, so a trace cut off at any moment opens up to that point.
 */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#include "schema/trace_format.h"
#include "user/base/error.h"

struct writer;
struct writer_session;
struct writer_module;
struct writer_thread;

struct writer_options {
	const char *exe_name;
	const char *build_id; /* hex, or NULL */
	const char *command_line;
	uint64_t min_time_ns; /* stored as the default -t of every view */
	uint64_t max_bytes;   /* 0 for no limit */
	bool glob_patterns;
	bool sched_events;
};

/* Moves an earlier trace at `directory` to ".old". Refuses to replace anything else. */
MUST_CHECK struct error *writer_new(const char *directory, const struct writer_options *options,
				    struct writer **out);
/* Writes nothing: call writer_flush() first. */
void writer_free(struct writer *writer);
DEFINE_AUTO(writer)

/* An address space. `parent_pid` is 0 unless a fork made it. The writer owns all handles. */
struct writer_session *writer_add_session(struct writer *writer, uint64_t time, int pid,
					  int parent_pid, const char *exe_name);
void writer_set_command_line(struct writer_session *session, const char *command_line);
/* Also for a thread that goes on in a new session after an exec. */
struct writer_thread *writer_add_thread(struct writer *writer, uint64_t time, int pid, int tid);
/* A file whose symbols lie within `size` bytes of its base. `build_id` may be NULL. */
struct writer_module *writer_add_module(struct writer *writer, const char *path,
					const char *build_id, uint64_t size);

struct writer_symbol {
	const char *name;
	uint64_t offset; /* from the module's base */
	uint64_t size;
	char type;		 /* T, t, w, or P for a library call */
	const char *source_file; /* or NULL */
	unsigned source_line;
};

/* Stores a symbol of a module loaded at `base`. Returns the address for its records. */
uint64_t writer_add_symbol(struct writer_session *session, struct writer_module *module,
			   uint64_t base, const struct writer_symbol *symbol);

/* `marks` is a set of enum call_mark. */
void writer_entry(struct writer_thread *thread, uint64_t time, uint64_t address, unsigned marks);
/* Closes the innermost open call. */
void writer_exit(struct writer_thread *thread, uint64_t time, unsigned marks);
void writer_lost(struct writer_thread *thread, uint64_t time, uint64_t records);

/* Events of one CPU come in time order. */
void writer_switch_out(struct writer_thread *thread, unsigned cpu, uint64_t time, bool preempted);
void writer_switch_in(struct writer_thread *thread, unsigned cpu, uint64_t time);
void writer_thread_name(struct writer_thread *thread, unsigned cpu, uint64_t time,
			const char *name);
void writer_thread_exit(struct writer_thread *thread, unsigned cpu, uint64_t time);

/* Something the trace lacks, for `info` and the views to repeat. */
void writer_note(struct writer *writer, const char *text);
/* How a launched command ended: a wait status. */
void writer_set_exit(struct writer *writer, int status, const struct rusage *usage);

/* Whether enough is buffered that it is time to flush. */
bool writer_wants_flush(const struct writer *writer);
/*
 * Fails with EFBIG at max_bytes and with ENOSPC on a full disk. The trace stays readable, and later
 * flushes write only notes and info.
 */
MUST_CHECK struct error *writer_flush(struct writer *writer);
/* The same, for use while recording: it may leave the elapsed time in info behind. */
MUST_CHECK struct error *writer_flush_progress(struct writer *writer);

/* Deletes a trace directory and the files in it. */
MUST_CHECK struct error *trace_directory_remove(const char *directory);
