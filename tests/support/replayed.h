/* Replays a trace into a string. */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/options/view_options.h"

struct replay_request {
	const char *patterns; /* see filter_specs_from() */
	struct filter_options filter;
	struct reader_options reader;
	struct view_options view;
};

/* For g_free(). An error ends the text, as "error: ...". */
char *replayed(const char *directory, struct replay_request request);
