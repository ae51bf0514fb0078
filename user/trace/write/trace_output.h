/* One trace directory being written: its buffers, its size limit and the order of its files. */
#pragma once

#include "user/trace/write/info_file.h"
#include "user/trace/write/item.h"
#include "user/trace/write/symbol_files.h"

struct trace_output;

/* Takes ownership of `directory`. `info` must outlive the output. */
struct trace_output *trace_output_new(struct trace_directory *directory,
				      const struct info_file *info, uint64_t min_time_ns);
void trace_output_free(struct trace_output *output);
DEFINE_AUTO(trace_output)

/*
 * Counts `size` bytes against --max-size. Call it for everything that a flush will write. Once it
 * has returned false, it always does.
 */
bool trace_output_make_room(struct trace_output *output, size_t size);
/* Adds a SESS line, after a FORK line unless `parent_pid` is 0. False if there is no room. */
bool trace_output_add_session(struct trace_output *output, const char *id, uint64_t time, int pid,
			      int parent_pid, const char *exe_path);
/* Accepts a NULL command line. */
void trace_output_add_command_line(struct trace_output *output, const char *session_id,
				   const char *command_line);
void trace_output_add_event_name(struct trace_output *output, unsigned id, const char *name);
/* Adds a line to bputrace.txt. It may use the room that is kept free for notes. */
void trace_output_add_note(struct trace_output *output, const char *line);
void trace_output_add_to_stream(struct trace_output *output, const char *name, const void *bytes,
				size_t size);

/* Made on first use. Its first item must be ITEM_THREAD_START. */
struct writer_thread *trace_output_thread(struct trace_output *output, int tid);
void trace_output_add(struct writer_thread *handle, const struct item *item, const void *body);
/* The same for the items that have no body. */
void trace_output_entry(struct writer_thread *thread, uint64_t time, uint64_t address,
			unsigned marks);
void trace_output_exit(struct writer_thread *thread, uint64_t time, unsigned marks);
/* See writer_takes_calls(). */
bool trace_output_takes_calls(const struct writer_thread *handle, unsigned *depth);
void trace_output_add_calls(struct writer_thread *handle, const struct call_run *run);

bool trace_output_wants_flush(const struct trace_output *output,
			      const struct symbol_files *symbols);
/* `symbols` is NULL while no record needs them. A routine flush may leave info's time stale. */
MUST_CHECK struct error *trace_output_flush(struct trace_output *output,
					    struct symbol_files *symbols, bool is_routine);
