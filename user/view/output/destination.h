/* The target of -o. A file appears whole or not at all, and only its owner may read it. */
#pragma once

#include "user/view/output/output.h"

struct destination_options {
	const char *path;	     /* NULL or "-" for stdout */
	const char *trace_directory; /* a path inside it is refused */
	const char *diff_directory;  /* the same for a second trace, or NULL */
	const struct view_options *view;
	bool binary; /* a terminal is refused */
};

struct destination;
MUST_CHECK struct error *destination_new(const struct destination_options *options,
					 struct destination **out);
/* Without a commit, any existing file at the path stays as it was. */
void destination_free(struct destination *destination);
DEFINE_AUTO(destination)

struct output *destination_output(const struct destination *destination);
MUST_CHECK struct error *destination_commit(struct destination *destination);
