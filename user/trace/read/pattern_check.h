/* Tells the user about patterns that match nothing in a trace. */
#pragma once

#include "user/trace/parse/catalog.h"

/* Fails if that leaves nothing to show, and warns otherwise. */
MUST_CHECK struct error *pattern_check(const struct catalog *catalog, struct selector *selector,
				       enum demangle_mode mode);
/* Its actions that hide everything, since neither it nor another pattern with them has matched. */
unsigned pattern_unmet_actions(const struct selector *selector,
			       const struct pattern_status *pattern);
