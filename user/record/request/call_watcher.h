/* Sees a recording's calls as they are made, without reading a trace. */
#pragma once

#include "user/record/outcome/outcome.h"

/* All of these run on the recorder's thread, and must not block it. */
struct call_watcher {
	/* `marks` is a set of enum call_mark. Under -t an entry can come after later switches. */
	void (*entry)(void *context, int tid, uint64_t time, const struct function *function,
		      unsigned marks);
	void (*exit)(void *context, int tid, uint64_t time, unsigned marks);
	void (*switch_out)(void *context, int tid, uint64_t time);
	void (*switch_in)(void *context, int tid, uint64_t time);
	/* The thread stands still for the tracer. A wait may be announced before it has an end. */
	void (*begin_wait)(void *context, int tid, uint64_t start);
	void (*wait)(void *context, int tid, uint64_t start, uint64_t end);
	/* It may leave calls open. */
	void (*thread_end)(void *context, int tid);
	/* About ten times a second. Returning false ends the recording as --duration does. */
	bool (*tick)(void *context, uint64_t time, const struct outcome *outcome);
	void *context;
};

/* `watcher` may be NULL. */
#define WATCH(watcher, callback, ...)                                         \
	do {                                                                  \
		if (watcher)                                                  \
			(watcher)->callback((watcher)->context, __VA_ARGS__); \
	} while (0)
