/* Numbers, durations and quoted text, written the same way by every view. */
#pragma once

#include <stdint.h>

#include "user/view/output/output.h"

#define DURATION_WIDTH 10
#define DECIMAL_DIGITS_MAX 20

/* These write at `to`, add no terminator and return the end. */
char *format_decimal(char *to, uint64_t value);
/* DURATION_WIDTH characters, such as " 12.345 ms", or as many spaces for 0. */
char *format_duration(char *to, uint64_t ns);

/* The same with no padding, and "0.000 us" for 0, as a new string. */
char *duration_text(uint64_t ns);
/* An estimate, to two digits and at most DURATION_WIDTH characters, such as "~2.4 s". */
char *estimate_text(uint64_t ns);

void output_decimal(struct output *output, uint64_t value);
void output_hex(struct output *output, uint64_t value);
/* As format_duration(), with the unit coloured by its size. */
void output_duration(struct output *output, uint64_t ns);
/* As estimate_text(), in the columns that a duration has. */
void output_estimate(struct output *output, uint64_t ns);
/* Seconds, a dot and nine digits. The seconds are padded to `width`. */
void output_timestamp(struct output *output, uint64_t ns, int width);

/* Writes any bytes as a quoted JSON string, which is also safe inside an HTML <script>. */
void output_json_string(struct output *output, const char *text);
/* The same as a new string, for g_free(): to quote a name once and write it many times. */
char *json_quote(const char *text);
/* Quotes the text if RFC 4180 needs it. What a spreadsheet would run gets a leading '. */
void output_csv_cell(struct output *output, const char *text);
