#include "user/view/model/function_pairs.h"

#include <inttypes.h>

#include "schema/sample_format.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/trace/common/details.h"

#define PATH_PARTS_MAX 8

/* A function, or in the first step a source file. */
struct item {
	const struct trace_function *function;
	char *name;	   /* without the position; of a file, its path */
	struct item *file; /* NULL if it is unknown */
	int64_t position;  /* its line and column if its name holds them, else 0 */
	bool is_inlined;
	struct item *partner;
	unsigned file_number; /* the same for a file and its partner */
	GArray *landmarks;    /* of a file of the base: struct landmark, by position */
};

/* A function that has been paired by its name, and so shows how far the code around it has moved.
 */
struct landmark {
	uint64_t position;
	int64_t shift;
};

/* What must match besides the name. */
enum likeness {
	SAME_FILE = 1 << 0,
	SAME_MODULE = 1 << 1,
	SAME_OFFSET = 1 << 2,
	SAME_INLINING = 1 << 3,
	HAS_POSITION = 1 << 4,
};

/* Each of these rounds pairs what the earlier ones left. */
static const unsigned rounds[] = {
	SAME_INLINING | SAME_FILE | SAME_MODULE,
	SAME_INLINING | SAME_FILE,
	SAME_INLINING | SAME_MODULE,
	SAME_INLINING | SAME_MODULE | SAME_OFFSET,
	SAME_INLINING,
	SAME_MODULE,
};

/* Returns the key that candidates for a pair share, or NULL if the item is to sit this round out.
 */
typedef char *key_maker(const struct item *item, unsigned round);
/* Takes the single items of each trace that have one key, in the order of their code. */
typedef void group_matcher(const GPtrArray *base, const GPtrArray *other);

static void item_free(void *pointer)
{
	struct item *item = pointer;

	g_clear_pointer(&item->landmarks, g_array_unref);
	g_free(item->name);
	g_free(item);
}

/* Takes ":12:3" out of "f /srv/app.js:12:3 (resumed)", with the path before it. */
static void split_name(struct item *item, const struct trace_function *function)
{
	g_autofree char *whole = g_strconcat(" ", function->source_file, NULL);
	g_autofree char *brief = g_strconcat(" ", path_base_name(function->source_file), ":", NULL);
	char *start = g_strrstr(item->name, whole), *end;
	uint32_t line = 0, column = 0;

	if (start)
		end = start + strlen(whole);
	else if ((start = g_strrstr(item->name, brief)))
		end = start + strlen(brief) - 1;
	else
		return;
	if (*end == ':')
		line = g_ascii_strtoull(end + 1, &end, 10);
	if (*end == ':')
		column = g_ascii_strtoull(end + 1, &end, 10);
	item->position = (int64_t)CLAMP(line, 1, INT32_MAX / 2) << 32 | column;
	memmove(start, end, strlen(end) + 1);
}

static struct item *item_new(const struct trace_function *given, GHashTable *paths,
			     GPtrArray *files)
{
	const struct trace_function *function = function_identity(given);
	bool is_span = function->kind == FUNCTION_SPAN;
	struct item *item = g_new0(struct item, 1);

	item->function = given;
	item->name = g_strdup(is_span ? function_label(function) : function->name);
	if (!is_span && function->source_file) {
		split_name(item, function);
		item->file = g_hash_table_lookup(paths, function->source_file);
		if (!item->file) {
			item->file = g_new0(struct item, 1);
			item->file->name = g_strdup(function->source_file);
			g_hash_table_insert(paths, item->file->name, item->file);
			g_ptr_array_add(files, item->file);
		}
	}
	item->is_inlined = g_str_has_suffix(item->name, INLINED_MARK);
	if (item->is_inlined)
		item->name[strlen(item->name) - strlen(INLINED_MARK)] = '\0';
	return item;
}

static int compare_code_order(const void *first, const void *second)
{
	const struct item *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(a->position, b->position)
		       ?: COMPARE(function_identity(a->function)->offset,
				  function_identity(b->function)->offset);
}

/* Returns them in the order of their code, and adds their source files to `files`. */
static GPtrArray *items_new(const GPtrArray *functions, GPtrArray *files)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *items = g_ptr_array_new_with_free_func(item_free);

	POINTERS_FOREACH (const struct trace_function, function, functions)
		g_ptr_array_add(items, item_new(function, paths, files));
	g_ptr_array_sort(items, compare_code_order);
	return items;
}

static GHashTable *group_singles(const GPtrArray *items, key_maker *key_of, unsigned round)
{
	GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_ptr_array_unref);

	POINTERS_FOREACH (struct item, item, items) {
		g_autofree char *key = item->partner ? NULL : key_of(item, round);

		if (!key)
			continue;
		GPtrArray *group = g_hash_table_lookup(groups, key);

		if (!group) {
			group = g_ptr_array_new();
			g_hash_table_insert(groups, TAKE(key), group);
		}
		g_ptr_array_add(group, item);
	}
	return groups;
}

static void run_round(GPtrArray *const items[2], key_maker *key_of, unsigned round,
		      group_matcher *match)
{
	g_autoptr(GHashTable) ours = group_singles(items[0], key_of, round);
	g_autoptr(GHashTable) theirs = group_singles(items[1], key_of, round);
	GHashTableIter groups;

	g_hash_table_iter_init(&groups, ours);
	for (void *key, *group; g_hash_table_iter_next(&groups, &key, &group);) {
		const GPtrArray *candidates = g_hash_table_lookup(theirs, key);

		if (candidates)
			match(group, candidates);
	}
}

static void join(struct item *base, struct item *other)
{
	base->partner = other;
	other->partner = base;
}

static char *path_ending(const struct item *file, unsigned parts)
{
	const char *start = file->name + strlen(file->name);

	while (start > file->name && (start[-1] != '/' || --parts))
		start--;
	return g_strdup(start);
}

static void match_unique(const GPtrArray *base, const GPtrArray *other)
{
	if (base->len == 1 && other->len == 1)
		join(base->pdata[0], other->pdata[0]);
}

/* A file's partner is the one whose path ends in the most of the same parts. */
static void pair_files(GPtrArray *const files[2])
{
	unsigned count = 0;

	run_round(files, path_ending, UINT_MAX, match_unique);
	for (unsigned parts = PATH_PARTS_MAX; parts; parts--)
		run_round(files, path_ending, parts, match_unique);
	POINTERS_FOREACH (struct item, file, files[0]) {
		file->file_number = ++count;
		file->landmarks = ARRAY_NEW(struct landmark);
	}
	POINTERS_FOREACH (struct item, file, files[1])
		file->file_number = file->partner ? file->partner->file_number : ++count;
}

static char *function_key(const struct item *item, unsigned likeness)
{
	const struct trace_function *function = function_identity(item->function);

	if (function->kind == FUNCTION_SPAN)
		return likeness & HAS_POSITION ? NULL : g_strdup(item->name);
	if (((likeness & SAME_FILE) && !item->file) ||
	    ((likeness & HAS_POSITION) && !item->position))
		return NULL;
	return g_strdup_printf("%s\n%u\n%s\n%" PRIx64 "\n%d", item->name,
			       likeness & SAME_FILE ? item->file->file_number : 0,
			       likeness & SAME_MODULE ? function->module : "",
			       likeness & SAME_OFFSET ? function->offset : 0,
			       (likeness & SAME_INLINING) && item->is_inlined);
}

static bool is_anonymous(const struct item *item)
{
	return g_str_has_prefix(item->name, SAMPLE_ANONYMOUS);
}

static void match_landmarks(const GPtrArray *base, const GPtrArray *other)
{
	struct item *ours = base->pdata[0], *theirs = other->pdata[0];
	const int64_t start = INT64_C(1) << 32;

	/* A module's own code is on line 1, however the rest moves. */
	if (is_anonymous(ours) && ours->position == start && theirs->position == start)
		join(ours, theirs);
	if (is_anonymous(ours) || base->len > 1 || other->len > 1)
		return;
	join(ours, theirs);
	g_array_append_vals(ours->file->landmarks,
			    &(struct landmark){ ours->position, theirs->position - ours->position },
			    1);
}

/* Returns how far all have moved, if each trace has as many and they have moved alike. Else 0. */
static int64_t common_shift(const GPtrArray *base, const GPtrArray *other)
{
	int64_t shift = 0;

	for (unsigned i = 0; base->len == other->len && i < base->len; i++) {
		const struct item *ours = base->pdata[i], *theirs = other->pdata[i];

		if (i && theirs->position - ours->position != shift)
			return 0;
		shift = theirs->position - ours->position;
	}
	return shift;
}

/* Samples catch only some of the namesakes in a file, so their number and order tell too little. */
static void match_moved(const GPtrArray *base, const GPtrArray *other)
{
	g_autoptr(GHashTable) by_position = g_hash_table_new(g_int64_hash, g_int64_equal);
	GArray *landmarks = ((struct item *)base->pdata[0])->file->landmarks;
	int64_t common = common_shift(base, other);

	POINTERS_FOREACH (struct item, theirs, other)
		g_hash_table_insert(by_position, &theirs->position, theirs);
	/* Each has moved as the landmark before it has, or the one after it, or as they all have.
	 */
	for (unsigned guess = 0; guess < 3; guess++) {
		POINTERS_FOREACH (struct item, ours, base) {
			size_t after = array_count_up_to(landmarks, ours->position) + guess;
			int64_t expected = ours->position;

			if (guess == 2)
				expected += common;
			else if (after && after <= landmarks->len)
				expected +=
					g_array_index(landmarks, struct landmark, after - 1).shift;
			else
				continue;
			struct item *theirs = g_hash_table_lookup(by_position, &expected);

			if (!ours->partner && theirs && !theirs->partner)
				join(ours, theirs);
		}
	}
}

static int64_t distance(const struct item *a, const struct item *b)
{
	return ABS(a->position - b->position);
}

/* Each of the smaller group takes the nearest that keeps the order and leaves enough for the rest.
 */
static void match_nearest(const GPtrArray *base, const GPtrArray *other)
{
	const GPtrArray *few = base->len < other->len ? base : other;
	const GPtrArray *many = few == base ? other : base;

	for (unsigned i = 0, next = 0; i < few->len; i++, next++) {
		while (many->len - next > few->len - i &&
		       distance(few->pdata[i], many->pdata[next + 1]) <
			       distance(few->pdata[i], many->pdata[next]))
			next++;
		join(few->pdata[i], many->pdata[next]);
	}
}

/* A function may move to another file. If its name is ambiguous, though, the files must match. */
static bool are_from_other_files(const struct item *a, const struct item *b)
{
	if (!a->file || !b->file || a->file->partner == b->file)
		return false;
	if (is_anonymous(a))
		return a->file->partner || b->file->partner;
	return (function_place(a->function) || function_place(b->function)) &&
	       !g_str_equal(path_base_name(a->file->name), path_base_name(b->file->name));
}

/* Two groups of the same size are paired in the order of their code, which builds tend to keep. */
static void match_in_order(const GPtrArray *base, const GPtrArray *other)
{
	for (unsigned i = 0; base->len == other->len && i < base->len; i++) {
		if (!are_from_other_files(base->pdata[i], other->pdata[i]))
			join(base->pdata[i], other->pdata[i]);
	}
}

GHashTable *function_pairs_new(const GPtrArray *base, const GPtrArray *other)
{
	const unsigned in_file = HAS_POSITION | SAME_FILE | SAME_MODULE | SAME_INLINING;
	g_autoptr(GPtrArray) our_files = g_ptr_array_new_with_free_func(item_free);
	g_autoptr(GPtrArray) their_files = g_ptr_array_new_with_free_func(item_free);
	g_autoptr(GPtrArray) ours = items_new(base, our_files);
	g_autoptr(GPtrArray) theirs = items_new(other, their_files);
	GPtrArray *const items[] = { ours, theirs };
	GHashTable *partners = table_new(NULL);

	pair_files((GPtrArray *const[]){ our_files, their_files });
	run_round(items, function_key, in_file, match_landmarks);
	POINTERS_FOREACH (const struct item, file, our_files)
		g_array_sort(file->landmarks, compare_leading_key);
	run_round(items, function_key, in_file, match_moved);
	run_round(items, function_key, in_file, match_nearest);
	for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
		run_round(items, function_key, rounds[i], match_in_order);
	POINTERS_FOREACH (const struct item, item, ours) {
		if (!item->partner)
			continue;
		g_hash_table_insert(partners, (void *)item->function,
				    (void *)item->partner->function);
		g_hash_table_insert(partners, (void *)item->partner->function,
				    (void *)item->function);
	}
	return partners;
}
