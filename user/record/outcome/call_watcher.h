/* Two ways to follow a recording while it runs. */
#pragma once

#include "user/record/outcome/outcome.h"

/* For a view that reads the trace while it is written. */
struct recorder_observer {
	/* The files are complete up to `time`. Returns false to end the recording. */
	bool (*flushed)(void *context, uint64_t time);
	void *context;
};

/* Sees calls as they are made. These run on the recorder's thread, and must not block it. */
struct call_watcher {
	/* `marks` is a set of enum call_mark. Under -t an entry can come after later switches. */
	void (*entry)(void *context, int tid, uint64_t time, const struct function *function,
		      unsigned marks);
	void (*exit)(void *context, int tid, uint64_t time, unsigned marks);
	/* Optional. Precedes an entry or exit: what tracing has cost since the thread's last one.
	 */
	void (*cost)(void *context, int tid, uint64_t cost_ns);
	/* Optional. A span has ended, and has passed -t. Its strings are not yet printable. */
	void (*span)(void *context, const struct named_event *end);
	void (*switch_out)(void *context, int tid, uint64_t time);
	void (*switch_in)(void *context, int tid, uint64_t time);
	/* The thread waits for the tracer. A wait may be announced before it has an end. */
	void (*begin_wait)(void *context, int tid, uint64_t start);
	void (*wait)(void *context, int tid, uint64_t start, uint64_t end);
	/* The thread may still have open calls. */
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
