#include "user/trace/parse/enums.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/containers.h"

static int compare_largest_first(const void *a, const void *b)
{
	const struct enum_constant *first = a, *second = b;

	return COMPARE(second->value, first->value);
}

GArray *enum_parse(const char *definitions, const char *name, GStringChunk *strings)
{
	g_autofree char *head = g_strdup_printf("enum %s {", name);
	const char *start = strstr(definitions, head);

	if (!start)
		return NULL;
	start += strlen(head);
	g_autofree char *body = g_strndup(start, strcspn(start, "}"));
	GArray *constants = ARRAY_NEW(struct enum_constant);
	uint64_t value = 0;

	for (char *rest = body, *number; (number = strsep(&rest, ","));) {
		const char *word = g_strstrip(strsep(&number, "="));

		if (number)
			value = strtoull(number, NULL, 0);
		if (!*word)
			continue;
		struct enum_constant constant = { g_string_chunk_insert_const(strings, word),
						  value++ };

		g_array_append_val(constants, constant);
	}
	g_array_sort(constants, compare_largest_first);
	return constants;
}

static const char *exact_name(const GArray *constants, int64_t value)
{
	const char *name = NULL;

	ARRAY_FOREACH (const struct enum_constant, constant, constants) {
		if (constant->value == value)
			name = constant->name;
	}
	return name;
}

void enum_format(GString *text, const GArray *constants, int64_t value)
{
	const char *name = constants ? exact_name(constants, value) : NULL;
	size_t start = text->len;

	if (name) {
		g_string_append(text, name);
		return;
	}
	for (unsigned i = 0; constants && i < constants->len; i++) {
		const struct enum_constant *flag =
			&g_array_index(constants, struct enum_constant, i);

		if (flag->value <= 0 || (flag->value & value) != flag->value)
			continue;
		g_string_append_printf(text, "%s%s", text->len > start ? "|" : "", flag->name);
		value &= ~flag->value;
	}
	if (text->len == start)
		g_string_append_printf(text, "%" PRId64, value);
	else if (value)
		g_string_append_printf(text, "+%#" PRIx64, (uint64_t)value);
}
