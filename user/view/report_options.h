/* What report, graph and tui show. */
#pragma once

struct report_options {
	const char *sort_keys;
};
