#include "user/view/model/row_pairs.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/files.h"

/*
 * What must match besides the name. Each round pairs what the earlier ones left, because offsets
 * change with each build and programs get renamed.
 */
enum likeness {
	SAME_FILE = 1 << 0,
	SAME_MODULE = 1 << 1,
	SAME_OFFSET = 1 << 2,
};

static const unsigned rounds[] = { SAME_FILE | SAME_MODULE, SAME_FILE, SAME_MODULE,
				   SAME_MODULE | SAME_OFFSET, 0 };

/* Returns NULL if the function cannot be compared in this way. */
static char *key_of(const struct function_row *row, unsigned likeness)
{
	const struct trace_function *function = function_identity(row->function);

	if (function->kind == FUNCTION_SPAN)
		return g_strdup(function_label(function));
	if ((likeness & SAME_FILE) && !function->source_file)
		return NULL;
	return g_strdup_printf("%s\n%s\n%s\n%" PRIx64, function->name,
			       likeness & SAME_FILE ? function->source_file : "",
			       likeness & SAME_MODULE ? function->module : "",
			       likeness & SAME_OFFSET ? function->offset : 0);
}

static int compare_offsets(const void *first, const void *second)
{
	const struct function_row *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(function_identity(a->function)->offset,
		       function_identity(b->function)->offset);
}

/* Maps each key to the rows with that key that have no partner yet. */
static GHashTable *group_singles(const struct function_stats *stats, GHashTable *partners,
				 unsigned likeness)
{
	GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_ptr_array_unref);
	const struct function_row *row;

	for (unsigned i = 0; (row = function_stats_row(stats, i)); i++) {
		g_autofree char *key =
			g_hash_table_contains(partners, row) ? NULL : key_of(row, likeness);

		if (!key)
			continue;
		GPtrArray *group = g_hash_table_lookup(groups, key);

		if (!group) {
			group = g_ptr_array_new();
			g_hash_table_insert(groups, TAKE(key), group);
		}
		g_ptr_array_add(group, (void *)row);
	}
	return groups;
}

/* A function may move to another file. If its name is ambiguous, though, the files must match. */
static bool are_from_other_files(const struct function_row *first,
				 const struct function_row *second)
{
	const struct trace_function *a = function_identity(first->function);
	const struct trace_function *b = function_identity(second->function);

	return (a->place || b->place) && a->source_file && b->source_file &&
	       !g_str_equal(path_base_name(a->source_file), path_base_name(b->source_file));
}

/* Two groups of the same size are paired in address order, which builds tend to keep. */
static void pair_up(const struct function_stats *base, const struct function_stats *other,
		    GHashTable *partners, unsigned likeness)
{
	g_autoptr(GHashTable) ours = group_singles(base, partners, likeness);
	g_autoptr(GHashTable) theirs = group_singles(other, partners, likeness);
	GHashTableIter groups;

	g_hash_table_iter_init(&groups, ours);
	for (void *key, *value; g_hash_table_iter_next(&groups, &key, &value);) {
		GPtrArray *left = value, *right = g_hash_table_lookup(theirs, key);

		if (!right || left->len != right->len)
			continue;
		g_ptr_array_sort(left, compare_offsets);
		g_ptr_array_sort(right, compare_offsets);
		for (unsigned i = 0; i < left->len; i++) {
			if (are_from_other_files(left->pdata[i], right->pdata[i]))
				continue;
			g_hash_table_insert(partners, left->pdata[i], right->pdata[i]);
			g_hash_table_insert(partners, right->pdata[i], left->pdata[i]);
		}
	}
}

GArray *row_pairs_new(const struct function_stats *base, const struct function_stats *other)
{
	GArray *pairs = ARRAY_NEW(struct row_pair);
	g_autoptr(GHashTable) partners = table_new(NULL);
	const struct function_row *row;

	for (size_t i = 0; other && i < G_N_ELEMENTS(rounds); i++)
		pair_up(base, other, partners, rounds[i]);
	for (unsigned i = 0; (row = function_stats_row(base, i)); i++)
		g_array_append_vals(
			pairs, &(struct row_pair){ row, g_hash_table_lookup(partners, row) }, 1);
	for (unsigned i = 0; other && (row = function_stats_row(other, i)); i++) {
		if (!g_hash_table_contains(partners, row))
			g_array_append_vals(pairs, &(struct row_pair){ NULL, row }, 1);
	}
	return pairs;
}
