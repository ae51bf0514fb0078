#include "user/record/outcome/outcome.h"

#include <inttypes.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/warnings.h"
#include "user/plan/describe.h"

#define MAX_NAMES 5

struct outcome *outcome_new(void)
{
	struct outcome *outcome = g_new0(struct outcome, 1);

	outcome->children_unseen = table_new(NULL);
	outcome->end_unseen = table_new(NULL);
	outcome->suspended = table_new(NULL);
	outcome->has_stub = ARRAY_NEW(bool);
	outcome->engine_use.hits = ARRAY_NEW(uint64_t);
	outcome->muted = table_new(NULL);
	outcome->unwatched = table_new(g_free);
	outcome->notes = g_ptr_array_new_with_free_func(g_free);
	outcome->harmless_notes = table_new(NULL);
	return outcome;
}

void outcome_free(struct outcome *outcome)
{
	if (!outcome)
		return;
	g_hash_table_unref(outcome->children_unseen);
	g_hash_table_unref(outcome->end_unseen);
	g_hash_table_unref(outcome->suspended);
	g_array_unref(outcome->has_stub);
	g_array_unref(outcome->engine_use.hits);
	g_hash_table_unref(outcome->muted);
	g_hash_table_unref(outcome->unwatched);
	error_free(outcome->unwatched_trigger);
	g_ptr_array_unref(outcome->notes);
	g_hash_table_unref(outcome->harmless_notes);
	g_free(outcome->stack_hint);
	error_free(outcome->failure);
	g_free(outcome);
}

void outcome_fail(struct outcome *outcome, struct error *err)
{
	error_keep_first(&outcome->failure, err);
}

static uint64_t count_of(GHashTable *counts, const void *function)
{
	return (uintptr_t)g_hash_table_lookup(counts, function);
}

static void add_count(GHashTable *counts, struct function *function, uint64_t count)
{
	g_hash_table_insert(counts, function, KEY(count_of(counts, function) + count));
}

void outcome_count_marks(struct outcome *outcome, struct function *function, unsigned marks)
{
	if (marks & MARK_CHILDREN_UNSEEN)
		add_count(outcome->children_unseen, function, 1);
	if (marks & MARK_END_UNSEEN)
		add_count(outcome->end_unseen, function, 1);
	if (marks & MARK_SUSPENDED)
		add_count(outcome->suspended, function, 1);
}

void outcome_count_stub(struct outcome *outcome, const struct probe *probe)
{
	bool *has_stub = ARRAY_SLOT(bool, outcome->has_stub, probe->id);

	outcome->stub_count += !*has_stub;
	*has_stub = true;
}

bool outcome_has_stub(const struct outcome *outcome, const struct probe *probe)
{
	return probe->id < outcome->has_stub->len &&
	       g_array_index(outcome->has_stub, bool, probe->id);
}

void outcome_count_muted(struct outcome *outcome, struct function *function, uint64_t cost_ns)
{
	add_count(outcome->muted, function, cost_ns);
}

uint64_t outcome_unwatched_ns(const struct outcome *outcome, const void *subject)
{
	const uint64_t *ns = g_hash_table_lookup(outcome->unwatched, subject);

	return ns ? *ns : 0;
}

void outcome_count_unwatched(struct outcome *outcome, const void *subject, uint64_t ns)
{
	ns += outcome_unwatched_ns(outcome, subject);
	g_hash_table_insert(outcome->unwatched, (void *)subject, g_memdup2(&ns, sizeof(ns)));
}

void outcome_note(struct outcome *outcome, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	if (!g_ptr_array_find_with_equal_func(outcome->notes, text, g_str_equal, NULL))
		g_ptr_array_add(outcome->notes, TAKE(text));
}

void outcome_inform(struct outcome *outcome, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	if (g_ptr_array_find_with_equal_func(outcome->notes, text, g_str_equal, NULL))
		return;
	g_hash_table_add(outcome->harmless_notes, text);
	g_ptr_array_add(outcome->notes, TAKE(text));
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
		if (skip_is_gap(skip_reason_of(function)))
			g_string_append_printf(text, " (%s)",
					       skip_reason_text(skip_reason_of(function)));
	}
	if (listed > MAX_NAMES)
		g_string_append_printf(text, " and %u more", listed - MAX_NAMES);
	return g_string_free(text, FALSE);
}

static void note_marked(struct outcome *outcome, GHashTable *counts, const char *what)
{
	uint64_t total;
	g_autofree char *names = top_names(counts, &total);

	if (total)
		outcome_note(outcome, "%" PRIu64 " call%s marked %s: %s", total,
			     total == 1 ? " is" : "s are", what, names);
}

char *outcome_muted_names(const struct outcome *outcome)
{
	uint64_t muted_ns;

	return top_names(outcome->muted, &muted_ns);
}

void outcome_close(struct outcome *outcome)
{
	g_autofree char *muted = outcome_muted_names(outcome);

	outcome->engine_use.tracer = NULL;
	if (outcome->lost_hits)
		outcome_note(outcome,
			     "%" PRIu64
			     " calls were lost because the buffer was full; raise -b or trace less",
			     outcome->lost_calls);
	if (*muted)
		outcome_note(
			outcome,
			"the governor muted the busiest probes in %s; --max-overhead=off would keep them",
			muted);
	if (outcome->unprobed_processes)
		outcome_note(
			outcome,
			"%" PRIu64
			" short-lived processes were not traced; --max-overhead=off would trace them",
			outcome->unprobed_processes);
	note_marked(outcome, outcome->children_unseen, "because some calls beneath were not seen");
	note_marked(outcome, outcome->end_unseen, "because the return was not seen");
	note_marked(outcome, outcome->suspended, "because the thread changed stacks");
}

void outcome_write(struct outcome *outcome, struct writer *writer)
{
	/* Warnings were printed as they arose, so they go only into the trace. */
	for (const char *warning; (warning = warnings_take());)
		writer_note(writer, warning);
	for (; outcome->notes_written < outcome->notes->len; outcome->notes_written++) {
		const char *note = outcome->notes->pdata[outcome->notes_written];

		if (g_hash_table_contains(outcome->harmless_notes, note))
			writer_inform(writer, note);
		else
			writer_note(writer, note);
	}
}

static char *milliseconds(uint64_t ns)
{
	return g_strdup_printf("%.*f ms", ns < 10 * NS_PER_MS ? 3 : 0, (double)ns / NS_PER_MS);
}

static void print_cost(const struct outcome *outcome)
{
	const struct {
		uint64_t ns;
		const char *purpose;
	} parts[] = { { outcome->waited_ns, "waiting for bputrace" },
		      { outcome->following_ns, "following new processes and threads" },
		      { outcome->sampling_ns, "sampling" },
		      { outcome->reading_ns, "reading counters and watched values" },
		      { outcome->kernel_ns, "watching system calls and page faults" } };
	g_autofree char *cost = milliseconds(outcome->cost_ns);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		g_autofree char *part = milliseconds(parts[i].ns);

		if (parts[i].ns > outcome->cost_ns / 10)
			g_string_append_printf(text, "; %s of that was %s", part, parts[i].purpose);
	}
	notice("tracing cost the target about %s, in %" PRIu64 " hits%s", cost, outcome->hits,
	       text->str);
}

void outcome_print(const struct outcome *outcome, bool expect_none)
{
	POINTERS_FOREACH (const char, note, outcome->notes)
		notice("%s", note);
	if (outcome->cost_ns)
		print_cost(outcome);
	/* Calls that were lost or muted have their notes, and may well have passed the filters. */
	if (expect_none || outcome->only_samples || outcome->events || outcome->lost_hits ||
	    g_hash_table_size(outcome->muted) || g_hash_table_size(outcome->unwatched))
		return;
	if (!outcome->new_calls && outcome->stack_hint)
		notice("%s", outcome->stack_hint);
	else if (!outcome->calls)
		notice("no call passed the filters while recording");
}
