/* The formats of dump, and how one is chosen. */
#pragma once

#include "user/export/export.h"

struct format_spec {
	void (*write)(struct export_job *job);
	bool binary;
	bool takes_samples;
	const char *suffixes[2]; /* of an output file, which then needs no format option */
};

/* In the order of enum export_format, NULL-terminated. */
extern const char *const export_format_names[];

/* The format that was named, else the one that the output file's suffix implies, else text. */
MUST_CHECK struct error *export_choose_format(const struct export_options *options,
					      const struct format_spec **out);
