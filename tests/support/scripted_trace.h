/*
 * Small traces with fixed times, written from a script. Each line is one of
 *
 *     process PID PARENT PATH   a session and its main thread; PARENT is 0 unless it was forked
 *     thread TID                the thread that the next lines are about, made if it is new
 *     note TEXT
 *     cost TIME                 what tracing costs a call, as a recorder declares at its start
 *     TIME > NAME               an entry; NAME@plt is a library call
 *     TIME <                    the exit of the innermost call
 *     TIME out | preempt | in   a context switch
 *     TIME wait END             a wait for the tracer, from TIME to END
 *     TIME lost COUNT
 *     TIME name TEXT            the thread is renamed
 *
 * TIME is in microseconds after SCRIPT_EPOCH_NS. ">" and "<" take marks as a number, as in ">1".
 * A script starts in thread 100 of /bin/app. A function's size is 16 bytes for each character of
 * its name, and it is defined on that line of NAME.c.
 */
#pragma once

#include "user/trace/read/reader.h"
#include "user/trace/write/writer.h"

#define SCRIPT_EPOCH_NS UINT64_C(1000000000000)
#define SCRIPT_PID 100

struct scripted_trace;

/* In a new temporary directory. Aborts on any failure. */
struct scripted_trace *scripted_trace_new(const char *script);
/* Deletes the directory. */
void scripted_trace_free(struct scripted_trace *trace);
DEFINE_AUTO(scripted_trace)

/* Goes on with more lines and puts them on disk. */
void scripted_trace_add(struct scripted_trace *trace, const char *script);
/* Appends to TID.costs. */
void scripted_trace_add_cost(struct scripted_trace *trace, int tid, uint64_t index,
			     uint64_t cost_ns);
const char *scripted_trace_path(const struct scripted_trace *trace);
/* The path of one of its files, valid as long as the trace. */
const char *scripted_trace_file(struct scripted_trace *trace, const char *name);

/* Aborts with the error's text, if there is one. */
void must_succeed(struct error *err);
