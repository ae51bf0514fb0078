#include "user/view/model/sample_table.h"

#include "user/base/containers.h"

const struct column sample_key_columns[] = {
	[SAMPLE_KEY_COMM] = { "comm", NULL, "Command" },
	[SAMPLE_KEY_PID] = { "pid", NULL, "Pid" },
	[SAMPLE_KEY_TID] = { "tid", NULL, "Tid" },
	[SAMPLE_KEY_DSO] = { "dso", NULL, "Shared Object" },
	[SAMPLE_KEY_SYMBOL] = { "symbol", "sym", "Symbol" },
};

static const struct column_choice key_choice = { sample_key_columns,
						 .allowed = COLUMN(SAMPLE_KEY_COUNT) - 1 };

struct error *sample_keys_parse(const char *text, struct sample_keys *out)
{
	g_autofree char *all = columns_list(&key_choice);
	g_auto(GStrv) names = g_strsplit(text ?: all, ",", -1);

	*out = (struct sample_keys){ 0 };
	for (char **name = names; *name; name++) {
		int key = columns_find(&key_choice, g_strstrip(*name));

		if (key < 0 && **name)
			return error_hint(
				error_new("-s: '%s' is not a sort key for samples", *name),
				"use %s", all);
		if (key >= 0 && !(out->set & COLUMN(key))) {
			out->order[out->count++] = key;
			out->set |= COLUMN(key);
		}
	}
	return out->count ? NULL : error_hint(error_new("-s names no key"), "use %s", all);
}

bool sample_keys_recognise(const char *text)
{
	struct sample_keys keys;
	AUTO(error) struct error *err = sample_keys_parse(text, &keys);

	/* The report of tasks sorts by tid too. */
	return text && !err && keys.set != COLUMN(SAMPLE_KEY_TID);
}

/* The texts are interned, so their pointers can be hashed and compared. */
static unsigned hash_row(const void *key)
{
	const struct sample_row *row = key;
	unsigned hash = 0;

	for (enum sample_key i = 0; i < SAMPLE_KEY_COUNT; i++)
		hash = hash * 31 + g_direct_hash(row->texts[i]) + row->ids[i];
	return hash;
}

static gboolean rows_equal(const void *first, const void *second)
{
	const struct sample_row *a = first, *b = second;

	return memcmp(a->texts, b->texts, sizeof(a->texts)) == 0 &&
	       memcmp(a->ids, b->ids, sizeof(a->ids)) == 0;
}

static void row_free(void *pointer)
{
	struct sample_row *row = pointer;

	g_array_unref(row->places);
	g_free(row);
}

static const char *symbol_text(const struct sample_keys *keys,
			       const struct trace_function *function)
{
	bool is_told_by_dso = (keys->set & COLUMN(SAMPLE_KEY_DSO)) &&
			      g_strcmp0(function_place(function), function->module) == 0;

	return is_told_by_dso ? function->name : function_label(function);
}

static struct sample_row key_of(const struct sample_keys *keys, const struct sample *sample,
				const struct sample_frame *frame)
{
	struct sample_row whole = {
		.texts = { [SAMPLE_KEY_COMM] = sample->thread_name,
			   [SAMPLE_KEY_DSO] = frame->object,
			   [SAMPLE_KEY_SYMBOL] = symbol_text(keys, &frame->function) },
		.ids = { [SAMPLE_KEY_PID] = sample->pid, [SAMPLE_KEY_TID] = sample->tid },
	};
	struct sample_row row = { 0 };

	for (unsigned key = 0; columns_next(keys->set, &key); key++) {
		row.texts[key] = whole.texts[key];
		row.ids[key] = whole.ids[key];
	}
	return row;
}

static void add_frame(GHashTable *by_key, GPtrArray *rows, const struct sample_keys *keys,
		      const struct sample_group *group, unsigned level)
{
	struct sample_row key = key_of(keys, group->first, sample_frame_of(group->frames[level]));
	struct sample_row *row = g_hash_table_lookup(by_key, &key);

	if (!row) {
		row = g_memdup2(&key, sizeof(key));
		row->places = ARRAY_NEW(struct sample_place);
		g_hash_table_add(by_key, row);
		g_ptr_array_add(rows, row);
	}
	/* A function that is on the stack several times gets the sample once. */
	if (!row->places->len || ARRAY_LAST(struct sample_place, row->places)->group != group) {
		g_array_append_vals(row->places, &(struct sample_place){ group, level, level }, 1);
		row->children_ns += group->sum.weight_ns;
	}
	ARRAY_LAST(struct sample_place, row->places)->innermost = level;
	if (level == group->depth - 1) {
		row->self.count += group->sum.count;
		row->self.weight_ns += group->sum.weight_ns;
	}
}

static unsigned level_of(const struct sample_row *row)
{
	return g_array_index(row->places, struct sample_place, 0).outermost;
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct sample_row *a = *(void *const *)first, *b = *(void *const *)second;
	const struct sample_keys *keys = context;
	/* Among equals a caller comes before its callee. */
	int order = COMPARE(b->children_ns, a->children_ns) ?: COMPARE(level_of(a), level_of(b));

	for (unsigned i = 0; !order && i < keys->count; i++) {
		enum sample_key key = keys->order[i];

		order = g_strcmp0(a->texts[key], b->texts[key])
				?: COMPARE(a->ids[key], b->ids[key]);
	}
	return order;
}

GPtrArray *sample_table_rows(const struct sample_profile *profile, enum sample_kind kind,
			     const struct sample_keys *keys, bool with_callers)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(hash_row, rows_equal);
	GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);

	POINTERS_FOREACH (const struct sample_group, group, profile->groups) {
		if (group->first->kind != kind)
			continue;
		for (unsigned level = with_callers ? 0 : group->depth - 1; level < group->depth;
		     level++) {
			if (profile->listed[group->frames[level]->index])
				add_frame(by_key, rows, keys, group, level);
		}
	}
	g_ptr_array_sort_with_data(rows, compare_rows, (void *)keys);
	return rows;
}
