/* Records a command or running processes into a trace directory. */
#pragma once

#include "user/filter/filter_options.h"
#include "user/record/request/call_watcher.h"
#include "user/record/request/record_options.h"

/* For a view that reads the trace while it is written. */
struct recorder_observer {
	/* The files are complete up to `time`. Returns false to end the recording. */
	bool (*flushed)(void *context, uint64_t time);
	void *context;
};

struct recorder_request {
	const struct record_options *options;
	const struct filter_options *filter;
	char **command;
	const char *command_line;		  /* bputrace's own, for info */
	const char *directory;			  /* NULL to write nothing */
	const struct recorder_observer *observer; /* may be NULL */
	const struct call_watcher *watcher;	  /* may be NULL */
};

struct recorder_result {
	struct outcome
		*outcome; /* set once there is a trace, even on failure; the caller frees it */
	int exit_status;  /* of a launched command, or the signal that killed it, negated */
};

/* Whatever the outcome, no probe is left when it returns. */
MUST_CHECK struct error *recorder_run(const struct recorder_request *request,
				      struct recorder_result *result);
