/* A trace, and the part of it that a view is to show. */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/options/sample_options.h"

struct trace_source {
	const char *directory;
	struct filter_options filter;
	struct reader_options options;
	struct sample_choice samples;
};
