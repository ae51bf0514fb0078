/* Tries a stub in bputrace's own process, to see whether this host allows it and what it costs. */
#pragma once

#include <stdint.h>

#include "user/base/error.h"

/* Why this CPU or kernel has no stubs, to follow "uprobes only, because"; or NULL. */
const char *stub_trial_check_host(void);
/* Sets the time of a hit. */
MUST_CHECK struct error *stub_trial_run(uint64_t *hit_ns);
