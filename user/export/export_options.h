/* What dump writes. */
#pragma once

#include <stdint.h>

struct export_options {
	const char *format;		/* the first format that an option named, or NULL */
	const char *conflicting_format; /* a different one that a later option named, or NULL */
	const char *output_path;
	uint64_t sample_ns; /* 0 to choose from the length of the recording */
};
