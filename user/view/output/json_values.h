/* Numbers, bytes and lists in JSON, for programs that compute with them. */
#pragma once

#include <stdint.h>

#include "user/view/output/output.h"

void output_signed(struct output *output, int64_t value);
/* Digits that read back as the same double, or NaN, Infinity or -Infinity without quotes. */
void output_real(struct output *output, double value);
/* A string that may hold NULs, and has a terminator too. Stray bytes become U+FFFD. */
void output_json_bytes(struct output *output, const char *bytes, size_t size);
/* Turns "a, b" into ["a","b"], and NULL into []. */
void output_json_words(struct output *output, const char *list);
