/*
 * Writes the keys of a JSON Lines record. jq and JavaScript read a number as a double, so an
 * integer that a double cannot hold is written as a string of its digits.
 */
#pragma once

#include "user/trace/common/typed_value.h"
#include "user/view/output/output.h"

/* Opens an object with its "type". Every other key comes after a comma. */
static inline void line_begin(struct output *output, const char *type)
{
	output_text(output, "{\"type\":\"");
	output_text(output, type);
	output_char(output, '"');
}

static inline void line_end(struct output *output)
{
	output_text(output, "}\n");
}

static inline void line_key(struct output *output, const char *key)
{
	output_text(output, ",\"");
	output_text(output, key);
	output_text(output, "\":");
}

void line_integer(struct output *output, const char *key, int64_t value);
void line_count(struct output *output, const char *key, uint64_t value);
/* These two are always strings: in decimal, and in hexadecimal. */
void line_id(struct output *output, const char *key, uint64_t value);
void line_address(struct output *output, const char *key, uint64_t value);
/* Makes an array of "a, b". */
void line_words(struct output *output, const char *key, const char *list);
/* Makes an object of "vmsize=+4KB vmrss=-8KB". */
void line_counters(struct output *output, const char *key, const char *text);
void line_value(struct output *output, const char *key, const struct typed_value *value);
void line_values(struct output *output, const char *key, const GArray *values);

/* These leave the key out for NULL, 0 or false. */
void line_text(struct output *output, const char *key, const char *text);

static inline void line_nonzero(struct output *output, const char *key, uint64_t value)
{
	if (value)
		line_count(output, key, value);
}

static inline void line_flag(struct output *output, const char *key, bool is_set)
{
	if (!is_set)
		return;
	line_key(output, key);
	output_text(output, "true");
}
