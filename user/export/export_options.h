/* What dump writes. */
#pragma once

struct export_options {
	const char *output_path;
};
