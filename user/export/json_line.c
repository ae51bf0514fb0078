#include "user/export/json_line.h"

#include <math.h>

#include "user/view/output/format.h"
#include "user/view/output/json_values.h"

#define MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

static void write_integer(struct output *output, int64_t value)
{
	bool is_safe = value >= -MAX_SAFE_INTEGER && value <= MAX_SAFE_INTEGER;

	if (!is_safe)
		output_char(output, '"');
	output_signed(output, value);
	if (!is_safe)
		output_char(output, '"');
}

void line_integer(struct output *output, const char *key, int64_t value)
{
	line_key(output, key);
	write_integer(output, value);
}

void line_count(struct output *output, const char *key, uint64_t value)
{
	if (value > INT64_MAX)
		line_id(output, key, value);
	else
		line_integer(output, key, value);
}

void line_id(struct output *output, const char *key, uint64_t value)
{
	line_key(output, key);
	output_char(output, '"');
	output_decimal(output, value);
	output_char(output, '"');
}

void line_address(struct output *output, const char *key, uint64_t value)
{
	line_key(output, key);
	output_text(output, "\"0x");
	output_hex(output, value);
	output_char(output, '"');
}

void line_text(struct output *output, const char *key, const char *text)
{
	if (!text)
		return;
	line_key(output, key);
	output_json_string(output, text);
}

void line_words(struct output *output, const char *key, const char *list)
{
	line_key(output, key);
	output_json_words(output, list);
}

void line_counters(struct output *output, const char *key, const char *text)
{
	g_auto(GStrv) pairs = g_strsplit(text, " ", -1);
	const char *separator = "";

	line_key(output, key);
	output_char(output, '{');
	for (char **pair = pairs; *pair; pair++) {
		char *value = strchr(*pair, '=');

		/* A ratio is rounded, and follows from the counts. */
		if (!value || strchr(value, '.'))
			continue;
		*value++ = '\0';
		output_text(output, separator);
		output_json_string(output, *pair);
		output_char(output, ':');
		write_integer(output, g_ascii_strtoll(value, NULL, 10));
		separator = ",";
	}
	output_char(output, '}');
}

static void write_bytes(struct output *output, const struct typed_value *value)
{
	bool is_text = true;

	line_key(output, "value");
	if (!value->bytes) {
		output_text(output, "null");
		return;
	}
	output_json_bytes(output, value->bytes, value->size);
	for (size_t at = 0; at < value->size; at += strlen(value->bytes + at) + 1)
		is_text &= g_utf8_validate(value->bytes + at, -1, NULL);
	if (is_text)
		return;
	line_key(output, "hex");
	output_char(output, '"');
	for (size_t i = 0; i < value->size; i++) {
		output_hex(output, (uint8_t)value->bytes[i] >> 4);
		output_hex(output, value->bytes[i] & 15);
	}
	output_char(output, '"');
}

static void write_real(struct output *output, double value)
{
	const char *quote = isfinite(value) ? "" : "\"";

	line_key(output, "value");
	output_text(output, quote);
	output_real(output, value);
	output_text(output, quote);
}

static void write_value(struct output *output, const struct typed_value *value)
{
	static const char *const type_names[] = {
		[TYPE_SIGNED] = "int",
		[TYPE_UNSIGNED] = "uint",
		[TYPE_POINTER] = "pointer",
		[TYPE_ENUM] = "enum",
		[TYPE_FLOAT] = "float",
		[TYPE_CHAR] = "char",
		[TYPE_STRING] = "string",
		[TYPE_STRUCT] = "struct",
		[TYPE_UNAVAILABLE] = "unavailable",
	};

	line_begin(output, type_names[value->type]);
	if (value->type == TYPE_SIGNED || value->type == TYPE_ENUM)
		line_integer(output, "value", value->integer);
	else if (value->type == TYPE_UNSIGNED)
		line_count(output, "value", value->bits);
	else if (value->type == TYPE_POINTER)
		line_address(output, "value", value->bits);
	else if (value->type == TYPE_FLOAT)
		write_real(output, value->real);
	else if (value->type == TYPE_CHAR || value->type == TYPE_STRING)
		write_bytes(output, value);
	line_text(output, "text", value->text);
	output_char(output, '}');
}

void line_value(struct output *output, const char *key, const struct typed_value *value)
{
	line_key(output, key);
	write_value(output, value);
}

void line_values(struct output *output, const char *key, const GArray *values)
{
	line_key(output, key);
	output_char(output, '[');
	for (unsigned i = 0; i < values->len; i++) {
		output_text(output, i ? "," : "");
		write_value(output, &g_array_index(values, struct typed_value, i));
	}
	output_char(output, ']');
}
