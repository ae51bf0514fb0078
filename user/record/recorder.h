/* Records a command or running processes into a trace directory. */
#pragma once

#include "user/filter/filter_options.h"
#include "user/record/outcome/call_watcher.h"
#include "user/record/request/record_options.h"
#include "user/trace/common/sample_watcher.h"

struct recorder_request {
	const struct record_options *options;
	const struct filter_options *filter;
	char **command;
	const char *command_line;		     /* bputrace's own, for info */
	const char *directory;			     /* NULL to write nothing */
	const struct recorder_observer *observer;    /* may be NULL */
	const struct call_watcher *watcher;	     /* may be NULL */
	const struct sample_watcher *sample_watcher; /* may be NULL */
};

struct recorder_result {
	/* Set once there is a trace, even on failure. The caller frees it. */
	struct outcome *outcome;
	int exit_status; /* of a launched command, or the signal that killed it, negated */
};

/*
 * Whatever the outcome, no running process has a probe when it returns. The links of large
 * processes that have ended may still be closing, in the probe-closer helper.
 */
MUST_CHECK struct error *recorder_run(const struct recorder_request *request,
				      struct recorder_result *result);
