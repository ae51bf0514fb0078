#include "user/plan/model/value_sets.h"

#include "user/base/containers.h"

struct value_sets {
	GPtrArray *all;	 /* GBytes */
	GHashTable *ids; /* by those */
};

static uint16_t intern(struct value_sets *sets, const struct value_set *set, uint16_t if_full)
{
	g_autoptr(GBytes) bytes = g_bytes_new(set, sizeof(*set));
	void *id;

	if (g_hash_table_lookup_extended(sets->ids, bytes, NULL, &id))
		return GPOINTER_TO_UINT(id);
	if (sets->all->len == MAX_VALUE_SETS)
		return if_full;
	g_hash_table_insert(sets->ids, bytes, GUINT_TO_POINTER(sets->all->len));
	g_ptr_array_add(sets->all, g_bytes_ref(bytes));
	return sets->all->len - 1;
}

struct value_sets *value_sets_new(void)
{
	struct value_sets *sets = g_new(struct value_sets, 1);

	sets->all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	sets->ids = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	intern(sets, &(struct value_set){ 0 }, 0);
	return sets;
}

void value_sets_free(struct value_sets *sets)
{
	g_hash_table_unref(sets->ids);
	g_ptr_array_unref(sets->all);
	g_free(sets);
}

const struct value_set *value_sets_at(const struct value_sets *sets, unsigned id)
{
	return id < sets->all->len ? g_bytes_get_data(sets->all->pdata[id], NULL) : NULL;
}

static void add_read(struct value_set *set, const struct value_read *read)
{
	unsigned slot = set->count;

	for (unsigned i = 0; i < set->count; i++) {
		if (read_covers(&set->reads[i], read))
			return;
		if (read_covers(read, &set->reads[i]))
			slot = i;
	}
	if (slot == MAX_VALUE_READS)
		return;
	set->reads[slot] = *read;
	set->count = MAX(set->count, slot + 1);
	set->has_floats |= read->source == VALUE_IN_FLOAT_REGISTER;
}

uint16_t value_sets_extend(struct value_sets *sets, uint16_t id, const struct value_read *reads,
			   size_t count)
{
	if (!count)
		return id;
	struct value_set set = *value_sets_at(sets, id);

	for (size_t i = 0; i < count; i++)
		add_read(&set, &reads[i]);
	return intern(sets, &set, id);
}

uint16_t value_sets_add_counters(struct value_sets *sets, uint16_t id)
{
	struct value_set set = *value_sets_at(sets, id);

	set.has_counters = true;
	return intern(sets, &set, id);
}
