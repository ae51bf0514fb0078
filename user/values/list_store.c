#include "user/values/list_store.h"

#include "schema/trace_format.h"
#include "user/base/containers.h"

#define EXTENDED_FLOAT_BYTES 10
#define MAX_STRUCT_BYTES 16
/* Above any number that the user can give. */
#define FIRST_SPARE_NUMBER 200

struct stored_list {
	struct value_list list;
	struct value_item items[MAX_VALUE_READS];
};

struct list_store {
	GHashTable *lists;
	GHashTable *pairs; /* struct function_values, by the ids of its lists */
	GStringChunk *strings;
	/* The list being built */
	const struct abi *abi;
	bool is_result;
	struct stored_list draft;
	GString *spec;
	GString *enums;
};

static guint hash_list(const void *key)
{
	return g_str_hash(((const struct value_list *)key)->spec);
}

static gboolean lists_equal(const void *a, const void *b)
{
	const struct stored_list *first = a, *second = b;

	return g_str_equal(first->list.spec, second->list.spec) &&
	       g_str_equal(first->list.enums, second->list.enums) &&
	       memcmp(&first->list.reads, &second->list.reads, sizeof(first->list.reads)) == 0 &&
	       memcmp(first->items, second->items, sizeof(first->items)) == 0;
}

struct list_store *list_store_new(void)
{
	struct list_store *store = g_new0(struct list_store, 1);

	store->lists = g_hash_table_new_full(hash_list, lists_equal, g_free, NULL);
	store->pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	store->strings = g_string_chunk_new(4096);
	store->spec = g_string_new(NULL);
	store->enums = g_string_new(NULL);
	return store;
}

void list_store_free(struct list_store *store)
{
	if (!store)
		return;
	g_hash_table_unref(store->lists);
	g_hash_table_unref(store->pairs);
	g_string_chunk_free(store->strings);
	g_string_free(store->spec, TRUE);
	g_string_free(store->enums, TRUE);
	g_free(store);
}

void list_begin(struct list_store *store, const struct abi *abi, bool is_result)
{
	store->abi = abi;
	store->is_result = is_result;
	memset(&store->draft, 0, sizeof(store->draft));
	g_string_truncate(store->spec, 0);
	g_string_truncate(store->enums, 0);
}

/* Takes the pieces that hold the value's first `size` bytes. Returns how many bytes they hold. */
static unsigned add_reads(struct value_set *reads, struct value_item *item,
			  const struct abi_place *place, unsigned size)
{
	unsigned held = 0;

	item->first_read = reads->count;
	for (unsigned i = 0; i < place->count && held < size && reads->count < MAX_VALUE_READS;
	     i++) {
		struct value_read *read = &reads->reads[reads->count++];

		*read = place->pieces[i].read;
		read->follow = item->format == 's'   ? FOLLOW_C_STRING
			       : item->format == 'S' ? FOLLOW_STD_STRING
						     : FOLLOW_NOTHING;
		item->parts[i].skip = place->pieces[i].skip;
		item->parts[i].size = MIN(place->pieces[i].size, size - held);
		held += item->parts[i].size;
		item->read_count++;
	}
	return held;
}

static void add_spec(struct list_store *store, const struct value_item *item,
		     const struct value_type *type)
{
	GString *spec = store->spec;
	bool is_float_argument = item->format == 'f' && !store->is_result;

	if (store->is_result)
		g_string_append(spec, "retval/");
	else
		g_string_append_printf(spec, "%s%sarg%u/", spec->len ? "," : "",
				       is_float_argument ? "fp" : "", item->number);
	if (!is_float_argument)
		g_string_append_c(spec, item->format == 'o' ? 'e' : item->format);
	if (item->format == FORMAT_STRUCT)
		g_string_append_printf(spec, "%u:%s", item->size, type->name);
	else if (item->format == 'e')
		g_string_append_printf(spec, ":%s", type->name);
	else if (item->format == 'o')
		g_string_append(spec, ":" OCTAL_ENUM);
	else if (strchr("diuxf", item->format))
		g_string_append_printf(spec, "%u", item->size * 8);
	if (item->format == 'e' && !strstr(store->enums->str, type->definition))
		g_string_append_printf(store->enums, "%s\n", type->definition);
}

/* uftrace counts floats apart from other arguments, and merges two that have one number. */
static unsigned unique_number(const struct stored_list *draft, const struct value_item *item,
			      unsigned wanted)
{
	unsigned count = 0;
	bool is_taken = false;

	for (const struct value_item *earlier = draft->items; earlier < item; earlier++) {
		if ((earlier->format == 'f') == (item->format == 'f')) {
			count++;
			is_taken |= earlier->number == wanted;
		}
	}
	return is_taken ? FIRST_SPARE_NUMBER + count : wanted ?: count + 1;
}

void list_add(struct list_store *store, const struct value_type *type,
	      const struct abi_place *place, unsigned number)
{
	struct value_list *list = &store->draft.list;
	unsigned word = store->abi->word_size;
	unsigned size = place->by_reference ? word : type->abi.size;

	if (list->item_count == MAX_VALUE_READS)
		return;
	struct value_item *item = &store->draft.items[list->item_count++];

	item->format = place->by_reference && type->format != 'S' ? 'p' : type->format;
	item->number = unique_number(&store->draft, item, number);
	item->is_signed = type->is_signed;
	/* An octal number is stored as an enum, which has only a word. */
	if (item->format == 'o' && size > word)
		item->format = 'x';
	if (item->format == 'f' && size > sizeof(double)) {
		/* uftrace has no format for IEEE's quadruple precision. */
		item->is_lost = !store->abi->has_extended_float;
		size = EXTENDED_FLOAT_BYTES;
	}
	if (item->format == FORMAT_STRUCT) {
		bool is_empty = size <= 1 && !type->abi.field_count;

		item->size = is_empty ? 0
				      : add_reads(&list->reads, item, place,
						  MIN(size, MAX_STRUCT_BYTES));
		item->is_lost = !is_empty && !item->size;
	} else {
		item->is_lost = item->is_lost || add_reads(&list->reads, item, place, size) < size;
		item->size = item->format == 'e' || item->format == 'o' ? word : size;
	}
	add_spec(store, item, type);
}

const struct value_list *list_end(struct list_store *store)
{
	store->draft.list.spec = store->spec->str;
	store->draft.list.enums = store->enums->str;
	if (!store->draft.list.item_count)
		return NULL;
	struct stored_list *stored = g_hash_table_lookup(store->lists, &store->draft);

	if (stored)
		return &stored->list;
	stored = g_memdup2(&store->draft, sizeof(*stored));
	stored->list.id = g_hash_table_size(store->lists) + 1;
	stored->list.spec = g_string_chunk_insert(store->strings, store->spec->str);
	stored->list.enums = g_string_chunk_insert_const(store->strings, store->enums->str);
	stored->list.items = stored->items;
	g_hash_table_add(store->lists, stored);
	return &stored->list;
}

const struct function_values *list_pair(struct list_store *store,
					const struct value_list *arguments,
					const struct value_list *result,
					const struct value_list *tested)
{
	g_autofree char *key = g_strdup_printf("%u %u %u", arguments ? arguments->id : 0,
					       result ? result->id : 0, tested ? tested->id : 0);
	struct function_values *pair = g_hash_table_lookup(store->pairs, key);

	if (pair || (!arguments && !result && !tested))
		return pair;
	const char *first = arguments ? arguments->enums : "",
		   *second = result ? result->enums : "";
	g_autofree char *enums = g_strconcat(first, strstr(first, second) ? "" : second, NULL);

	pair = g_memdup2(&(struct function_values){ arguments, result, NULL, tested },
			 sizeof(*pair));
	pair->enums = *enums ? g_string_chunk_insert_const(store->strings, enums) : NULL;
	g_hash_table_insert(store->pairs, g_steal_pointer(&key), pair);
	return pair;
}
