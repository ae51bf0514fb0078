#include "user/view/output/format.h"

#include "user/base/text.h"
#include "user/base/units.h"

#define NS_PER_MINUTE (60 * NS_PER_SEC)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define UNIT_WIDTH 2

#define TEN(prefix)                                                                         \
	prefix "0" prefix "1" prefix "2" prefix "3" prefix "4" prefix "5" prefix "6" prefix \
	       "7" prefix "8" prefix "9"

static const char digit_pairs[] =
	TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");

char *format_decimal(char *to, uint64_t value)
{
	char digits[DECIMAL_DIGITS_MAX];
	char *first = digits + sizeof(digits);

	do {
		first -= 2;
		memcpy(first, digit_pairs + value % 100 * 2, 2);
		value /= 100;
	} while (value);
	first += *first == '0';
	return mempcpy(to, first, digits + sizeof(digits) - first);
}

static inline char *format_amount(char *to, unsigned whole, unsigned part, const char *unit)
{
	to[0] = whole >= 100 ? '0' + whole / 100 : ' ';
	memcpy(to + 1, digit_pairs + whole % 100 * 2, 2);
	if (whole < 10)
		to[1] = ' ';
	to[3] = '.';
	to[4] = '0' + part / 100;
	memcpy(to + 5, digit_pairs + part % 100 * 2, 2);
	to[7] = ' ';
	return mempcpy(to + 8, unit, UNIT_WIDTH);
}

char *format_duration(char *to, uint64_t ns)
{
	if (!ns)
		return (char *)memset(to, ' ', DURATION_WIDTH) + DURATION_WIDTH;
	if (ns < NS_PER_MS)
		return format_amount(to, (unsigned)ns / 1000, (unsigned)ns % 1000, "us");
	if (ns < NS_PER_SEC)
		return format_amount(to, ns / NS_PER_MS, ns / NS_PER_US % 1000, "ms");
	if (ns < NS_PER_MINUTE)
		return format_amount(to, ns / NS_PER_SEC, ns / NS_PER_MS % 1000, " s");
	/* As in uftrace, what follows the dot is then a count of the next smaller unit. */
	if (ns < NS_PER_HOUR)
		return format_amount(to, ns / NS_PER_MINUTE, ns / NS_PER_SEC % 60, " m");
	if (ns < 1000 * NS_PER_HOUR)
		return format_amount(to, ns / NS_PER_HOUR, ns / NS_PER_MINUTE % 60, " h");
	return format_amount(to, 999, 999, " h");
}

char *duration_text(uint64_t ns)
{
	char text[2 * DURATION_WIDTH];

	*format_duration(text, ns) = '\0';
	return g_strdup(ns ? g_strchug(text) : "0.000 us");
}

char *estimate_text(uint64_t ns)
{
	static const struct {
		uint64_t from_ns;
		uint64_t ns;
		const char *name;
	} units[] = { { 1000 * NS_PER_MINUTE, NS_PER_HOUR, "h" },
		      { 1000 * NS_PER_SEC, NS_PER_MINUTE, "m" },
		      { 995 * NS_PER_MS, NS_PER_SEC, "s" },
		      { 995 * NS_PER_US, NS_PER_MS, "ms" },
		      { 0, NS_PER_US, "us" } };
	unsigned unit = 0;

	while (ns < units[unit].from_ns)
		unit++;
	double amount = (double)ns / units[unit].ns;

	if (amount >= 100)
		amount = 10.0 * (uint64_t)(amount / 10 + 0.5);
	return g_strdup_printf("~%.*f %s", amount < 9.95, amount, units[unit].name);
}

void output_estimate(struct output *output, uint64_t ns)
{
	g_autofree char *text = estimate_text(ns);
	char *unit = strchr(text, ' ');

	*unit++ = '\0';
	output_printf(output, "%*s %*s", DURATION_WIDTH - UNIT_WIDTH - 1, ns ? text : "",
		      UNIT_WIDTH, ns ? unit : "");
}

void output_decimal(struct output *output, uint64_t value)
{
	output_commit(output, format_decimal(output_reserve(output, DECIMAL_DIGITS_MAX), value));
}

/* printf() is too slow for every record. */
void output_hex(struct output *output, uint64_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		output_char(output, "0123456789abcdef"[value >> shift & 15]);
}

void output_duration(struct output *output, uint64_t ns)
{
	char *end = format_duration(output_reserve(output, DURATION_WIDTH), ns);
	char unit[UNIT_WIDTH];

	if (!output->color || ns < NS_PER_MS) {
		output_commit(output, end);
		return;
	}
	memcpy(unit, end - UNIT_WIDTH, UNIT_WIDTH);
	output_commit(output, end - UNIT_WIDTH);
	output_text(output, ns < NS_PER_SEC	 ? ANSI_GREEN
			    : ns < NS_PER_MINUTE ? ANSI_YELLOW
						 : ANSI_RED);
	output_bytes(output, unit, UNIT_WIDTH);
	output_text(output, ANSI_RESET);
}

void output_timestamp(struct output *output, uint64_t ns, int width)
{
	char text[2 * DECIMAL_DIGITS_MAX];
	char *dot = format_decimal(text, ns / NS_PER_SEC);
	/* Adding a second keeps the leading zeros. The dot then overwrites its digit. */
	char *end = format_decimal(dot, NS_PER_SEC + ns % NS_PER_SEC);

	*dot = '.';
	output_repeat(output, ' ', MAX(width - (dot - text), 0));
	output_bytes(output, text, end - text);
}

static bool is_plain_in_json(char character)
{
	return character >= ' ' && character <= '~' && character != '"' && character != '\\' &&
	       character != '<';
}

char *json_quote(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *quoted = g_string_new("\"");

	for (const char *rest = valid; *rest; rest = g_utf8_next_char(rest)) {
		gunichar character = g_utf8_get_char(rest);

		if (character == '"' || character == '\\')
			g_string_append_printf(quoted, "\\%c", *rest);
		else if (g_unichar_iscntrl(character) ||
			 (character == '<' && (rest[1] == '/' || rest[1] == '!' ||
					       g_ascii_strncasecmp(rest, "<script", 7) == 0)))
			g_string_append_printf(quoted, "\\u%04x", character);
		else
			g_string_append_unichar(quoted, character);
	}
	return g_string_free(g_string_append_c(quoted, '"'), FALSE);
}

void output_json_string(struct output *output, const char *text)
{
	size_t plain = 0;

	while (is_plain_in_json(text[plain]))
		plain++;
	if (text[plain]) {
		g_autofree char *quoted = json_quote(text);

		output_text(output, quoted);
		return;
	}
	output_char(output, '"');
	output_bytes(output, text, plain);
	output_char(output, '"');
}

void output_csv_cell(struct output *output, const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_autoptr(GString) cell = g_string_new(printable);
	char first = printable[strspn(printable, " ")];

	if (first && strchr("=+-@", first))
		g_string_prepend_c(cell, '\'');
	if (strpbrk(cell->str, "\",;")) {
		g_string_replace(cell, "\"", "\"\"", 0);
		g_string_append_c(g_string_prepend_c(cell, '"'), '"');
	}
	output_text(output, cell->str);
}
