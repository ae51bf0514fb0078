#include "user/record/overhead/announcer.h"

#include "user/base/text.h"
#include "user/plan/describe.h"

#define MAX_NAMES 5
#define LINE_INTERVAL_NS NS_PER_SEC
/* A trial that fails is not worth two lines, so a probe has to stay back this long for one. */
#define SETTLED_NS (NS_PER_SEC / 2)

struct announcer {
	const struct governor *governor;
	struct outcome *outcome;
	bool is_quiet;
	/* Of names */
	GPtrArray *muted; /* yet to be told */
	GPtrArray *windowed;
	GPtrArray *restored;
	GHashTable *told; /* the set of those that the user knows to be given up */
	uint64_t told_at;
	uint64_t restored_at;
	GHashTable *ever_windowed; /* the name of each function or event, by that */
	unsigned needed_percent;
};

struct announcer *announcer_new(const struct governor *governor, struct outcome *outcome,
				bool is_quiet)
{
	struct announcer *announcer = g_new(struct announcer, 1);

	*announcer = (struct announcer){
		governor,
		outcome,
		is_quiet,
		g_ptr_array_new_with_free_func(g_free),
		g_ptr_array_new_with_free_func(g_free),
		g_ptr_array_new_with_free_func(g_free),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.ever_windowed = table_new(g_free),
	};
	return announcer;
}

void announcer_free(struct announcer *announcer)
{
	g_ptr_array_unref(announcer->muted);
	g_ptr_array_unref(announcer->windowed);
	g_ptr_array_unref(announcer->restored);
	g_hash_table_unref(announcer->told);
	g_hash_table_unref(announcer->ever_windowed);
	g_free(announcer);
}

static char *name_of(const struct probe_load *load)
{
	if (!load->function)
		return g_strdup(load->name ?: "short-lived processes");
	g_autofree char *name = function_display_name(load->function);

	return load->rank ? TAKE(name) : g_strconcat(name, "'s busiest calls", NULL);
}

static char *join(GPtrArray *names)
{
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < MIN(names->len, MAX_NAMES); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
	if (names->len > MAX_NAMES)
		g_string_append_printf(text, " and %u more", names->len - MAX_NAMES);
	return g_string_free(text, FALSE);
}

static char *remedy(const struct announcer *announcer)
{
	return announcer->needed_percent > 100
		       ? g_strdup("--max-overhead=off")
		       : g_strdup_printf("--max-overhead=%u", announcer->needed_percent);
}

static void fail_trigger(struct announcer *announcer, const struct probe_load *load)
{
	if (announcer->outcome->unwatched_trigger)
		return;
	g_autofree char *name = name_of(load), *option = remedy(announcer);

	announcer->outcome->unwatched_trigger = error_hint(
		error_new(
			"the trigger on %s may miss calls, since watching them all does not fit in %g%%",
			name, 100 * announcer->governor->max_share),
		"it needs %s", option);
	notice("%s", error_text(announcer->outcome->unwatched_trigger));
}

static void add_given_up(struct announcer *announcer, GArray *loads, GPtrArray *news)
{
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		g_autofree char *name = name_of(load);
		unsigned index;

		if (load->rank == RANK_TRIGGER &&
		    (news == announcer->muted || load->trigger_ns < MIN_WINDOWED_TRIGGER_NS))
			fail_trigger(announcer, load);
		if (load->rank && load->group)
			g_hash_table_insert(announcer->ever_windowed, (void *)load->group,
					    g_strdup(name));
		if (g_ptr_array_find_with_equal_func(announcer->restored, name, g_str_equal,
						     &index))
			g_ptr_array_remove_index(announcer->restored, index);
		if (!load->is_spare && g_hash_table_add(announcer->told, g_strdup(name)))
			g_ptr_array_add(news, TAKE(name));
	}
}

/* A function counts as back once none of its probes is out. */
static void add_restored(struct announcer *announcer, GArray *loads)
{
	g_autoptr(GHashTable) still_muted = table_new(NULL);

	ARRAY_FOREACH (const struct given_up, item, announcer->governor->muted)
		g_hash_table_add(still_muted, (void *)item->load.function);
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		g_autofree char *name = name_of(load);

		if ((!load->function || !g_hash_table_contains(still_muted, load->function)) &&
		    !g_ptr_array_find_with_equal_func(announcer->restored, name, g_str_equal, NULL))
			g_ptr_array_add(announcer->restored, TAKE(name));
	}
}

static void print_news(struct announcer *announcer, uint64_t time)
{
	g_autofree char *muted = join(announcer->muted), *windowed = join(announcer->windowed);
	g_autofree char *restored = join(announcer->restored), *option = remedy(announcer);
	double percent = 100 * announcer->governor->max_share;
	bool is_for_good = announcer->governor->muting != MUTING_ANYWHERE;

	if (*muted && !(is_for_good && announcer->told_at))
		notice("to stay under %g%% overhead, no longer tracing %s", percent, muted);
	if (*windowed)
		notice("to stay under %g%% overhead, tracing %s only part of the time; all of it needs %s",
		       percent, windowed, option);
	if (*muted || *windowed)
		announcer->told_at = time;
	g_ptr_array_set_size(announcer->muted, 0);
	g_ptr_array_set_size(announcer->windowed, 0);
	if (!*restored || time - announcer->restored_at < SETTLED_NS)
		return;
	notice("there is room again, so tracing %s once more", restored);
	POINTERS_FOREACH (const char, name, announcer->restored)
		g_hash_table_remove(announcer->told, name);
	g_ptr_array_set_size(announcer->restored, 0);
}

void announcer_tell(struct announcer *announcer, const struct verdict *verdict, uint64_t time)
{
	if (verdict->muted->len || verdict->windowed->len)
		announcer->needed_percent =
			MAX(announcer->needed_percent, governor_percent_for(verdict->named_share));
	add_given_up(announcer, verdict->muted, announcer->muted);
	add_given_up(announcer, verdict->windowed, announcer->windowed);
	if (verdict->restored->len) {
		add_restored(announcer, verdict->restored);
		announcer->restored_at = time;
	}
	if (!announcer->is_quiet &&
	    (announcer->windowed->len || time - announcer->told_at >= LINE_INTERVAL_NS) &&
	    announcer->muted->len + announcer->windowed->len + announcer->restored->len)
		print_news(announcer, time);
}

void announcer_note_gap(struct announcer *announcer, uint64_t ns)
{
	ARRAY_FOREACH (const struct given_up, item, announcer->governor->windowed) {
		if (item->load.rank == RANK_TRIGGER && ns >= item->load.trigger_ns)
			fail_trigger(announcer, &item->load);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void announcer_finish(struct announcer *announcer)
{
	struct outcome *outcome = announcer->outcome;
	g_autoptr(GPtrArray) shares = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *option = remedy(announcer);
	GHashTableIter iter;
	void *subject, *name;

	for (g_hash_table_iter_init(&iter, announcer->ever_windowed);
	     g_hash_table_iter_next(&iter, &subject, &name);) {
		uint64_t unwatched_ns = outcome_unwatched_ns(outcome, subject);

		if (unwatched_ns)
			g_ptr_array_add(
				shares,
				g_strdup_printf("%s for %.1f%%", (char *)name,
						100 - 100.0 * unwatched_ns / outcome->recorded_ns));
	}
	g_ptr_array_sort(shares, compare_names);
	g_autofree char *text = join(shares);

	if (*text)
		outcome_note(
			outcome,
			"the governor muted what was named in between windows, and watched %s of the time; %s would keep all of it",
			text, option);
}
