#include "user/view/model/sample_filter.h"

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/filter/scope.h"
#include "user/filter/separators.h"
#include "user/trace/read/pattern_check.h"

enum list {
	LIST_COMMS,
	LIST_PIDS,
	LIST_TIDS,
	LIST_DSOS,
	LIST_SYMBOLS,
	LIST_COUNT,
};

static const struct {
	const char *option;
	const char *separators;
	const char *noun;
	const char *sort_key;
} lists[] = {
	[LIST_COMMS] = { "--comms", ",", "thread named", "comm" },
	[LIST_PIDS] = { "--pids", ",; \t\r\n", "process", "pid" },
	[LIST_TIDS] = { "--tid", ",; \t\r\n", "thread", "tid" },
	[LIST_DSOS] = { "--dsos", ",", "shared object", "dso" },
	[LIST_SYMBOLS] = { "--symbols", ";", "symbol", "symbol" },
};

struct sample_filter {
	const struct filter_options *options;
	const char *directory;
	bool *listed;
	struct selector *selector;
	struct scope outermost;
	bool leaves_only;
	GArray *rules;		       /* by frame */
	GHashTable *words[LIST_COUNT]; /* word -> whether it has matched; NULL if not given */
};

void sample_filter_free(struct sample_filter *filter)
{
	if (!filter)
		return;
	for (enum list list = 0; list < LIST_COUNT; list++)
		g_clear_pointer(&filter->words[list], g_hash_table_unref);
	g_array_unref(filter->rules);
	selector_free(filter->selector);
	g_free(filter);
}

static struct error *parse_list(struct sample_filter *filter, enum list list, const char *text,
				GHashTable *names)
{
	if (!text)
		return NULL;
	g_auto(GStrv) words = list == LIST_SYMBOLS
				      ? split_patterns(text, names)
				      : g_strsplit_set(text, lists[list].separators, -1);

	filter->words[list] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (char **word = words; *word; word++) {
		if (*g_strstrip(*word))
			g_hash_table_insert(filter->words[list], text_printable(*word), KEY(false));
	}
	if (!g_hash_table_size(filter->words[list]))
		return error_hint(error_new("%s names nothing", lists[list].option),
				  "give a list with '%c' between its items",
				  *lists[list].separators);
	return NULL;
}

static bool is_listed(struct sample_filter *filter, enum list list, const char *word)
{
	GHashTable *words = filter->words[list];
	void *matched;

	if (!words)
		return true;
	if (!g_hash_table_lookup_extended(words, word, NULL, &matched))
		return false;
	if (!matched)
		g_hash_table_insert(words, g_strdup(word), KEY(true));
	return true;
}

static bool id_is_listed(struct sample_filter *filter, enum list list, int id)
{
	char word[sizeof("2147483647")];

	if (!filter->words[list])
		return true;
	g_snprintf(word, sizeof(word), "%d", id);
	return is_listed(filter, list, word);
}

/* These two do not short-circuit, so that every list records which of its words have matched. */
static bool thread_is_listed(struct sample_filter *filter, const struct sample *sample)
{
	int count = is_listed(filter, LIST_COMMS, sample->thread_name);

	count += id_is_listed(filter, LIST_PIDS, sample->pid);
	count += id_is_listed(filter, LIST_TIDS, sample->tid);
	return count == 3;
}

static bool frame_is_listed(struct sample_filter *filter, const struct sample_frame *frame)
{
	bool has_object = is_listed(filter, LIST_DSOS, frame->object);
	bool has_symbol = is_listed(filter, LIST_SYMBOLS, frame->function.name);

	has_object |= is_listed(filter, LIST_DSOS, frame->function.module);
	has_symbol |= is_listed(filter, LIST_SYMBOLS, frame->symbol);
	has_symbol |= is_listed(filter, LIST_SYMBOLS, function_label(&frame->function));
	if (frame->function.plain_name)
		has_symbol |= is_listed(filter, LIST_SYMBOLS, frame->function.plain_name);
	return has_object && has_symbol;
}

/* Fails if no word of the list has matched, and only warns if some have. */
static struct error *check_list(const struct sample_filter *filter, enum list list)
{
	GHashTable *words = filter->words[list];
	g_autoptr(GList) sorted =
		words ? g_list_sort(g_hash_table_get_keys(words), (GCompareFunc)strcmp) : NULL;
	g_autoptr(GPtrArray) unmatched = g_ptr_array_new_null_terminated(1, NULL, TRUE);

	for (const GList *item = sorted; item; item = item->next) {
		if (!g_hash_table_lookup(words, item->data))
			g_ptr_array_add(unmatched, item->data);
	}
	if (!unmatched->len)
		return NULL;
	g_autofree char *names = g_strjoinv("' or '", (char **)unmatched->pdata);
	AUTO(error)
	struct error *err = error_hint(
		error_new("%s: the samples of %s have no %s '%s'", lists[list].option,
			  filter->directory, lists[list].noun, names),
		"bputrace report --samples --sort %s lists what they have", lists[list].sort_key);

	if (unmatched->len == g_hash_table_size(words))
		return TAKE(err);
	notice("%s", error_text(err));
	return NULL;
}

static struct error *check_patterns(const struct sample_filter *filter)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(filter->selector, i)); i++) {
		if (pattern->actions & ACTION_CONDITION)
			return error_hint(
				error_new(
					"-%c '%s' cannot be tested on samples, which have no arguments",
					pattern->letter, pattern->text),
				"leave the condition out");
		if (pattern->matched)
			continue;
		AUTO(error)
		struct error *err = error_hint(
			error_new("-%c %s matches no sampled function in %s%s", pattern->letter,
				  pattern->text, filter->directory, pattern->remark),
			"bputrace report --samples lists them");

		if (pattern_unmet_actions(filter->selector, pattern) & ~ACTION_CALLER)
			return TAKE(err);
		notice("%s", error_text(err));
	}
	if (filter->options->min_time_ns || filter->options->min_size ||
	    (selector_actions(filter->selector) & ACTION_CALLER))
		notice("-t, -Z and -C have no effect on samples");
	return NULL;
}

static GHashTable *printed_names(const struct sample_reader *samples)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
	const struct sample_frame *frame;

	for (unsigned i = 0; (frame = sample_reader_frame(samples, i)); i++) {
		g_hash_table_add(names, (char *)frame->function.name);
		g_hash_table_add(names, (char *)frame->symbol);
	}
	return names;
}

static void match_frames(struct sample_filter *filter, const struct sample_reader *samples)
{
	const struct sample_frame *frame;

	for (unsigned i = 0; (frame = sample_reader_frame(samples, i)); i++) {
		struct rule rule = { 0 };

		sample_frame_match(frame, filter->selector, &rule);
		g_array_append_val(filter->rules, rule);
		filter->listed[i] = frame_is_listed(filter, frame);
	}
}

struct error *sample_filter_new(const struct trace_source *source,
				const struct sample_reader *samples, bool *listed,
				struct sample_filter **out)
{
	AUTO(sample_filter) struct sample_filter *filter = g_new0(struct sample_filter, 1);
	const char *texts[] = { [LIST_COMMS] = source->samples.comms,
				[LIST_PIDS] = source->samples.pids,
				[LIST_TIDS] = source->options.tids,
				[LIST_DSOS] = source->samples.dsos,
				[LIST_SYMBOLS] = source->samples.symbols };
	g_autoptr(GHashTable) names = printed_names(samples);

	filter->options = &source->filter;
	filter->directory = source->directory;
	filter->listed = listed;
	filter->leaves_only = source->samples.no_children;
	filter->rules = ARRAY_NEW(struct rule);
	TRY(selector_new_for_names(filter->options, names, &filter->selector));
	filter->outermost = scope_outermost(filter->options, filter->selector);
	for (enum list list = 0; list < LIST_COUNT; list++)
		TRY(parse_list(filter, list, texts[list], names));
	match_frames(filter, samples);
	ARRAY_FOREACH (const struct sample, sample, sample_reader_recording(samples)->samples)
		thread_is_listed(filter, sample);
	if (!source->samples.beside_calls) {
		for (enum list list = 0; list < LIST_COUNT; list++)
			TRY(check_list(filter, list));
		TRY(check_patterns(filter));
	}
	*out = TAKE(filter);
	return NULL;
}

bool sample_filter_selects_roots(const struct sample_filter *filter)
{
	return filter->outermost.selected;
}

unsigned sample_filter_apply(struct sample_filter *filter, const struct sample *sample,
			     const struct trace_function **frames)
{
	g_autoptr(GPtrArray) innermost_first = g_ptr_array_sized_new(sample->stack->depth);
	struct scope scope = filter->outermost;
	bool listed = false;
	unsigned depth = 0;

	for (const struct sample_stack *stack = sample->stack; stack; stack = stack->caller)
		g_ptr_array_add(innermost_first, (void *)&stack->frame->function);
	for (unsigned i = innermost_first->len; i-- > 0;) {
		const struct trace_function *function = innermost_first->pdata[i];
		const struct rule *rule =
			&g_array_index(filter->rules, struct rule, function->index);

		if (!scope_enter(&scope, filter->options, rule, UINT64_MAX))
			continue;
		frames[depth++] = function;
		listed = filter->listed[function->index] || (listed && !filter->leaves_only);
	}
	return listed && thread_is_listed(filter, sample) ? depth : 0;
}
