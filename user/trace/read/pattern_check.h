/* Tells the user about patterns that match nothing in a trace. */
#pragma once

#include "user/trace/decode/catalog.h"

/* Fails if an unmatched pattern leaves nothing to show, and warns of any other. */
MUST_CHECK struct error *pattern_check(const struct catalog *catalog, struct selector *selector,
				       enum demangle_mode mode, bool with_samples);
/* Returns the pattern's actions that hide every call, because no pattern with them matched. */
unsigned pattern_unmet_actions(const struct selector *selector,
			       const struct pattern_status *pattern);
