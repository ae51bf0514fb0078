/* How the parts of replay that sum things up print their lines. */
#pragma once

#include "user/trace/read/reader.h"

struct replay_comment {
	const struct trace_task *task;
	unsigned indent;
	uint64_t time;
	uint64_t duration_ns; /* 0 leaves the column blank, as it must be for an estimate */
	const char *text;
};

struct comment_printer {
	void (*print)(void *context, const struct replay_comment *comment);
	void *context;
};
