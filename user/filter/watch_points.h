/* What --watch names. */
#pragma once

#include <stdbool.h>

#include "schema/readings.h"
#include "user/base/error.h"

struct watch_points {
	bool cpu;
	unsigned variable_count;
	const char *variables[MAX_WATCHED_VARIABLES]; /* interned */
};

/* Adds "cpu" or "var:NAME", or several of them with semicolons between. */
MUST_CHECK struct error *watch_points_add(struct watch_points *points, const char *text);

static inline bool watch_points_exist(const struct watch_points *points)
{
	return points->cpu || points->variable_count;
}
