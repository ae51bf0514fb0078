/* Numbers, times and sizes as users write them. */
#pragma once

#include <stdint.h>

#include "user/base/clock.h"
#include "user/base/error.h"

/* A whole number from `min` to `max`. */
MUST_CHECK struct error *units_parse_count(const char *text, uint64_t min, uint64_t max,
					   uint64_t *out);
/* "1.5ms", "2 s". A bare number counts in units of `bare_unit_ns`. */
MUST_CHECK struct error *units_parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *out);
/* "4096", "128k", "1.5GB", in powers of 1024. */
MUST_CHECK struct error *units_parse_size(const char *text, uint64_t *out);
