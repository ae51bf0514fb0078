/* Feeds the parser named by PARSE, in two pieces and in one, and checks what it reports. */
#include <glib.h>
#include <string.h>

#include "user/runtime/jit/jit_formats.h"

#ifndef PARSE
#define PARSE perf_map_parse
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void note_event(void *context, const struct jit_event *event)
{
	g_assert(event->size > 0 && event->address + event->size > event->address);
	g_assert(event->is_move || (*event->name && strlen(event->name) <= JIT_MAX_NAME));
	g_string_append_printf(context, "%" G_GUINT64_FORMAT " %s\n", event->address,
			       event->is_move ? "" : event->name);
}

static char *parse_cut_at(const uint8_t *data, size_t size, size_t cut)
{
	GString *events = g_string_new(NULL);
	struct jit_parser parser = { .handle = note_event, .context = events };
	g_autofree uint8_t *first = g_memdup2(data, cut);
	size_t used = cut ? PARSE(&parser, first, cut) : 0;

	g_assert(used <= cut && cut - used <= JIT_LOOKAHEAD);
	used += PARSE(&parser, data + used, size - used);
	g_assert(used <= size && size - used <= JIT_LOOKAHEAD);
	return g_string_free(events, FALSE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	g_autofree char *whole = parse_cut_at(data + 1, size - 1, 0);
	g_autofree char *pieces = parse_cut_at(data + 1, size - 1, (size - 1) * data[0] / 255);

	g_assert_cmpstr(whole, ==, pieces);
	return 0;
}
