#include "user/view/output/json_values.h"

#include <math.h>

#include "user/view/output/format.h"

void output_signed(struct output *output, int64_t value)
{
	if (value < 0)
		output_char(output, '-');
	output_decimal(output, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void output_real(struct output *output, double value)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	if (!isfinite(value)) {
		output_text(output, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
		return;
	}
	/* Fifteen digits keep 0.1 short, and seventeen are always enough. */
	if (g_ascii_strtod(g_ascii_formatd(digits, sizeof(digits), "%.15g", value), NULL) != value)
		g_ascii_formatd(digits, sizeof(digits), "%.17g", value);
	output_text(output, digits);
	/* Python would take it for an integer. */
	if (!strpbrk(digits, ".e"))
		output_text(output, ".0");
}

void output_json_bytes(struct output *output, const char *bytes, size_t size)
{
	output_char(output, '"');
	for (const char *part = bytes; part <= bytes + size; part += strlen(part) + 1) {
		g_autofree char *quoted = json_quote(part);

		output_text(output, part == bytes ? "" : "\\u0000");
		output_bytes(output, quoted + 1, strlen(quoted) - 2);
	}
	output_char(output, '"');
}

void output_json_words(struct output *output, const char *list)
{
	g_auto(GStrv) words = g_strsplit(list ?: "", ", ", -1);

	output_char(output, '[');
	for (char **word = words; *word; word++) {
		output_text(output, word == words ? "" : ",");
		output_json_string(output, *word);
	}
	output_char(output, ']');
}
