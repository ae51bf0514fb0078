#include "user/base/units.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct unit {
	const char *spellings[4];
	uint64_t scale;
};

static const struct unit time_units[] = {
	{ { "ns", "nsec" }, 1 },
	{ { "us", "usec", "µs" }, NS_PER_US },
	{ { "ms", "msec" }, NS_PER_MS },
	{ { "s", "sec" }, NS_PER_SEC },
	{ { "m", "min" }, 60 * NS_PER_SEC },
	{ { "h" }, 3600 * NS_PER_SEC },
	{ { NULL }, 0 },
};

static const struct unit size_units[] = {
	{ { "b" }, 1 },
	{ { "k", "kb", "kib" }, 1 << 10 },
	{ { "m", "mb", "mib" }, 1 << 20 },
	{ { "g", "gb", "gib" }, 1 << 30 },
	{ { NULL }, 0 },
};

static uint64_t find_scale(const struct unit *units, const char *suffix)
{
	for (; units->scale; units++) {
		if (g_strv_contains(units->spellings, suffix))
			return units->scale;
	}
	return 0;
}

static bool parse_scaled(const char *text, const struct unit *units, uint64_t bare, uint64_t *out)
{
	g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
	size_t digits = strspn(lower, "0123456789.");
	g_autofree char *number = g_strndup(lower, digits);
	const char *suffix = g_strchug(lower + digits);
	uint64_t scale = *suffix ? find_scale(units, suffix) : bare;
	char *end;
	long double value = strtold(number, &end) * scale + 0.5L;

	if (end == number || *end || !scale || value >= (long double)INT64_MAX)
		return false;
	*out = (uint64_t)value;
	return true;
}

struct error *units_parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *out)
{
	g_autofree char *bare = g_strstrip(g_strdup(text));
	guint64 value;

	if (!g_ascii_string_to_unsigned(bare, 10, min, max, &value, NULL))
		return error_hint(error_new("'%s' is not a valid number", text),
				  "give a whole number from %" PRIu64 " to %" PRIu64, min, max);
	*out = value;
	return NULL;
}

struct error *units_parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *out)
{
	if (!parse_scaled(text, time_units, bare_unit_ns, out))
		return error_hint(error_new("'%s' is not a valid time", text),
				  "give a number and one of ns, us, ms, s, m, h, such as 1.5ms");
	return NULL;
}

struct error *units_parse_size(const char *text, uint64_t *out)
{
	if (!parse_scaled(text, size_units, 1, out))
		return error_hint(error_new("'%s' is not a valid size", text),
				  "give bytes, or a number and one of K, M, G, such as 16M");
	return NULL;
}
