#include "user/record/tally.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/base/warnings.h"
#include "user/plan/describe.h"

#define MAX_NAMES 5

struct tally *tally_new(void)
{
	struct tally *tally = g_new0(struct tally, 1);

	tally->children_unseen = table_new(NULL);
	tally->end_unseen = table_new(NULL);
	tally->suspended = table_new(NULL);
	tally->muted = table_new(NULL);
	tally->notes = g_ptr_array_new_with_free_func(g_free);
	tally->harmless_notes = table_new(NULL);
	return tally;
}

void tally_free(struct tally *tally)
{
	if (!tally)
		return;
	g_hash_table_unref(tally->children_unseen);
	g_hash_table_unref(tally->end_unseen);
	g_hash_table_unref(tally->suspended);
	g_hash_table_unref(tally->muted);
	g_ptr_array_unref(tally->notes);
	g_hash_table_unref(tally->harmless_notes);
	g_free(tally->stack_hint);
	g_free(tally);
}

static uint64_t count_of(GHashTable *counts, const void *function)
{
	return (uintptr_t)g_hash_table_lookup(counts, function);
}

static void add_count(GHashTable *counts, struct function *function, uint64_t count)
{
	g_hash_table_insert(counts, function, KEY(count_of(counts, function) + count));
}

void tally_count_marks(struct tally *tally, struct function *function, unsigned marks)
{
	if (marks & MARK_CHILDREN_UNSEEN)
		add_count(tally->children_unseen, function, 1);
	if (marks & MARK_END_UNSEEN)
		add_count(tally->end_unseen, function, 1);
	if (marks & MARK_SUSPENDED)
		add_count(tally->suspended, function, 1);
}

void tally_count_muted(struct tally *tally, struct function *function, uint64_t cost_ns)
{
	add_count(tally->muted, function, cost_ns);
}

void tally_note(struct tally *tally, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	g_autofree char *text = g_strdup_vprintf(format, list);
	va_end(list);
	if (!g_ptr_array_find_with_equal_func(tally->notes, text, g_str_equal, NULL))
		g_ptr_array_add(tally->notes, TAKE(text));
}

void tally_inform(struct tally *tally, const char *format, ...)
{
	char *text = FORMAT_ARGUMENTS(format);

	g_ptr_array_add(tally->notes, text);
	g_hash_table_add(tally->harmless_notes, text);
}

static int compare_by_count(const void *a, const void *b, void *counts)
{
	int order = COMPARE(count_of(counts, b), count_of(counts, a));

	return order ? order
		     : g_strcmp0(((const struct function *)a)->name,
				 ((const struct function *)b)->name);
}

/* The names with the highest counts, and the sum of all counts. */
static char *top_names(GHashTable *counts, uint64_t *total)
{
	g_autoptr(GList) functions =
		g_list_sort_with_data(g_hash_table_get_keys(counts), compare_by_count, counts);
	GString *text = g_string_new(NULL);
	unsigned listed = 0;

	*total = 0;
	for (GList *item = functions; item; item = item->next, listed++) {
		const struct function *function = item->data;

		*total += count_of(counts, function);
		if (listed >= MAX_NAMES)
			continue;
		g_autofree char *name = function_display_name(function);

		g_string_append_printf(text, "%s%s", listed ? ", " : "", name);
		if (obstacle_is_gap(function->obstacle))
			g_string_append_printf(text, " (%s)", obstacle_text(function->obstacle));
	}
	if (listed > MAX_NAMES)
		g_string_append_printf(text, " and %u more", listed - MAX_NAMES);
	return g_string_free(text, FALSE);
}

static void note_marked(struct tally *tally, GHashTable *counts, const char *what)
{
	uint64_t total;
	g_autofree char *names = top_names(counts, &total);

	if (total)
		tally_note(tally, "%" PRIu64 " call%s marked %s: %s", total,
			   total == 1 ? " is" : "s are", what, names);
}

char *tally_muted_names(const struct tally *tally)
{
	uint64_t muted_ns;

	return top_names(tally->muted, &muted_ns);
}

void tally_close(struct tally *tally)
{
	g_autofree char *muted = tally_muted_names(tally);

	if (tally->lost_hits)
		tally_note(tally,
			   "%" PRIu64
			   " calls were lost because the buffer was full; raise -b or trace less",
			   tally->lost_calls);
	if (*muted)
		tally_note(
			tally,
			"the governor muted the busiest probes in %s; --max-overhead=off would keep them",
			muted);
	note_marked(tally, tally->children_unseen, "because some calls beneath were not seen");
	note_marked(tally, tally->end_unseen, "because the return was not seen");
	note_marked(tally, tally->suspended, "because the thread changed stacks");
}

void tally_write(struct tally *tally, struct writer *writer)
{
	/* These were said as they arose. */
	for (const char *warning; (warning = warnings_take());)
		writer_note(writer, warning);
	for (; tally->notes_written < tally->notes->len; tally->notes_written++) {
		const char *note = tally->notes->pdata[tally->notes_written];

		if (g_hash_table_contains(tally->harmless_notes, note))
			writer_inform(writer, note);
		else
			writer_note(writer, note);
	}
}

static char *milliseconds(uint64_t ns)
{
	return g_strdup_printf("%.*f ms", ns < 10 * NS_PER_MS ? 3 : 0, (double)ns / NS_PER_MS);
}

static void print_cost(const struct tally *tally)
{
	g_autofree char *cost = milliseconds(tally->cost_ns),
			*waited = milliseconds(tally->waited_ns);
	g_autofree char *waiting = g_strdup_printf("; %s of that was waiting for probes", waited);

	notice("tracing cost the target about %s, in %" PRIu64 " hits%s", cost, tally->hits,
	       tally->waited_ns > tally->cost_ns / 10 ? waiting : "");
}

void tally_print(const struct tally *tally, bool expect_none)
{
	POINTERS_FOREACH (const char, note, tally->notes)
		notice("%s", note);
	if (tally->hits)
		print_cost(tally);
	/* Calls that were lost or muted have their notes, and may well have passed the filters. */
	if (expect_none || tally->only_samples || tally->events || tally->lost_hits ||
	    g_hash_table_size(tally->muted))
		return;
	if (!tally->new_calls && tally->stack_hint)
		notice("%s", tally->stack_hint);
	else if (!tally->calls)
		notice("no call passed the filters while recording");
}
