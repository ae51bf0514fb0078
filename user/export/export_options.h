/* What dump writes. */
#pragma once

#include <stdint.h>

enum export_format {
	EXPORT_TEXT,
	EXPORT_CHROME,
	EXPORT_PERFETTO,
	EXPORT_FOLDED,
	EXPORT_GRAPHVIZ,
	EXPORT_MERMAID,
	EXPORT_PPROF,
	EXPORT_SVG,
	EXPORT_HTML,
};

struct export_options {
	unsigned formats; /* a bit for each enum export_format that was asked for */
	const char *output_path;
	uint64_t sample_ns; /* 0 to choose from the length of the recording */
};
