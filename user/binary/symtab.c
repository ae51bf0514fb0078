#include "user/binary/symtab.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/radix_sort.h"
#include "user/binary/sym_line.h"

#define SKETCH_BITS 16
#define VERSION_HIDDEN 0x8000
#define NAMES_AHEAD 16
#define CACHE_LINE_BYTES 64
#define NAME_CHUNK_BYTES (64 << 10)

struct text_mark {
	uint64_t address;
	enum text_kind kind;
};

struct symtab {
	GArray *symbols;
	GArray *marks;
	GStringChunk *names;
	GHashTable *exported;	 /* name -> symbol, made on first use */
	GHashTable *cold_owners; /* piece -> symbol, likewise */
	GHashTable *cold_pieces; /* address -> list of pieces */
	bool is_full;
	bool has_thunks;
};

struct symtab *symtab_new(void)
{
	struct symtab *symtab = g_new0(struct symtab, 1);

	symtab->symbols = ARRAY_NEW(struct symbol);
	symtab->marks = ARRAY_NEW(struct text_mark);
	symtab->names = g_string_chunk_new(NAME_CHUNK_BYTES);
	return symtab;
}

void symtab_free(struct symtab *symtab)
{
	if (!symtab)
		return;
	g_array_unref(symtab->symbols);
	g_array_unref(symtab->marks);
	g_string_chunk_free(symtab->names);
	g_clear_pointer(&symtab->exported, g_hash_table_unref);
	g_clear_pointer(&symtab->cold_owners, g_hash_table_unref);
	g_clear_pointer(&symtab->cold_pieces, g_hash_table_unref);
	g_free(symtab);
}

/* $a, $x, $t and $d, with or without a suffix. */
static void add_mark(struct symtab *symtab, const char *name, uint64_t address)
{
	if (!name[1] || !strchr("axtd", name[1]) || (name[2] && name[2] != '.'))
		return;
	struct text_mark mark = { address, name[1] == 'd'   ? TEXT_DATA
					   : name[1] == 't' ? TEXT_THUMB
							    : TEXT_CODE };

	g_array_append_val(symtab->marks, mark);
}

static bool has_hidden_version(Elf_Data *versions, size_t index)
{
	GElf_Versym version;

	return versions && gelf_getversym(versions, index, &version) && (version & VERSION_HIDDEN);
}

/* `versions` belongs to a dynamic symbol table, or is NULL. */
static void add_section(struct symtab *symtab, const struct binary *binary,
			struct symbol_cursor cursor, Elf_Data *versions)
{
	unsigned file = 0;

	while (symbol_cursor_next(&cursor)) {
		unsigned type = GELF_ST_TYPE(cursor.symbol.st_info),
			 binding = GELF_ST_BIND(cursor.symbol.st_info);
		uint64_t address = binary_code_address(binary, cursor.symbol.st_value);

		file += type == STT_FILE;
		if (type == STT_NOTYPE && *cursor.name == '$' && binary_is_code(binary, address))
			add_mark(symtab, cursor.name, cursor.symbol.st_value);
		if ((type != STT_FUNC && type != STT_GNU_IFUNC) ||
		    cursor.symbol.st_shndx == SHN_UNDEF || !*cursor.name ||
		    !binary_is_code(binary, address))
			continue;
		/* A full symbol table spells out symbol versions. */
		const char *version = strchr(cursor.name, '@');
		struct symbol symbol = {
			.address = address,
			.name = version ? g_string_chunk_insert_len(symtab->names, cursor.name,
								    version - cursor.name)
					: cursor.name,
			.size = cursor.symbol.st_size,
			.file = binding == STB_LOCAL ? file : 0,
			.binding = binding,
			.exported = binding != STB_LOCAL &&
				    GELF_ST_VISIBILITY(cursor.symbol.st_other) != STV_HIDDEN,
			.is_superseded = version ? version[1] != '@'
						 : has_hidden_version(versions, cursor.index),
			.is_ifunc = type == STT_GNU_IFUNC,
			.is_thumb = address != cursor.symbol.st_value,
		};

		symtab->has_thunks |= symbol_is_thunk(&symbol);
		g_array_append_val(symtab->symbols, symbol);
	}
}

bool symtab_add_elf(struct symtab *symtab, const struct binary *binary, Elf *elf)
{
	struct symbol_cursor full = elf_symbols(elf, SHT_SYMTAB);
	GElf_Shdr header;

	if (full.entries)
		add_section(symtab, binary, full, NULL);
	else
		add_section(
			symtab, binary, elf_symbols(elf, SHT_DYNSYM),
			elf_getdata(elf_find_section_of_type(elf, SHT_GNU_versym, &header), NULL));
	symtab->is_full |= full.entries != NULL;
	return full.entries;
}

void symtab_add_variables(struct symtab *symtab, Elf *elf)
{
	struct symbol_cursor cursor = elf_symbols(elf, SHT_SYMTAB);

	if (!cursor.entries)
		cursor = elf_symbols(elf, SHT_DYNSYM);
	while (symbol_cursor_next(&cursor)) {
		if (GELF_ST_TYPE(cursor.symbol.st_info) != STT_OBJECT || !cursor.symbol.st_size ||
		    cursor.symbol.st_shndx == SHN_UNDEF || !*cursor.name)
			continue;
		struct symbol symbol = {
			.address = cursor.symbol.st_value,
			.name = g_string_chunk_insert_len(symtab->names, cursor.name,
							  strchrnul(cursor.name, '@') -
								  cursor.name),
			.size = MIN(cursor.symbol.st_size, UINT32_MAX),
			.binding = GELF_ST_BIND(cursor.symbol.st_info),
		};

		g_array_append_val(symtab->symbols, symbol);
	}
}

void symtab_add_text(struct symtab *symtab, const struct binary *binary, const char *text)
{
	g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
	struct sym_line parsed;

	for (char **line = lines; *line; line++) {
		if (!sym_line_parse(g_strchomp(*line), &parsed) || !strchr("TtWw", parsed.type))
			continue;
		struct symbol symbol = {
			.address = binary->base + parsed.offset,
			.name = g_string_chunk_insert(symtab->names, parsed.name),
			.binding = parsed.type == 't' ? STB_LOCAL : STB_GLOBAL,
		};

		if (binary_is_code(binary, symbol.address))
			g_array_append_val(symtab->symbols, symbol);
	}
}

void symtab_add(struct symtab *symtab, uint64_t address, uint32_t size, const char *name)
{
	struct symbol symbol = { address, g_string_chunk_insert(symtab->names, name), size,
				 .binding = STB_GLOBAL };

	g_array_append_val(symtab->symbols, symbol);
}

/* The C library keeps these for old programs, at the address of a standard function. */
static bool is_legacy_name(const char *name)
{
	static const char *const names[] = { "bcmp",   "index",	  "rindex", "strtoq",	 "strtouq",
					     "wcstoq", "wcstouq", "drem",   "dremf",	 "dreml",
					     "gamma",  "gammaf",  "gammal", "timelocal", NULL };

	return *name != '_' && g_strv_contains(names, name);
}

static size_t leading_underscores(const char *name)
{
	return g_str_has_prefix(name, "_Z") ? 0 : strspn(name, "_");
}

/* Internal aliases are local or start with underscores, and variants (open64) are longer. */
int symbol_compare_names(const struct symbol *a, const struct symbol *b)
{
	const int by_weight[] = {
		b->is_ifunc - a->is_ifunc,
		COMPARE(leading_underscores(b->name), leading_underscores(a->name)),
		(a->binding != STB_LOCAL) - (b->binding != STB_LOCAL),
		b->is_superseded - a->is_superseded,
		is_legacy_name(b->name) - is_legacy_name(a->name),
		!b->size - !a->size,
		COMPARE(strlen(b->name), strlen(a->name)),
		(a->binding == STB_GLOBAL) - (b->binding == STB_GLOBAL),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(by_weight); i++) {
		if (by_weight[i])
			return by_weight[i];
	}
	return strcmp(b->name, a->name);
}

/* Puts the best name last. If it has no size, as is common in assembly, it takes an alias's. */
static void rank_aliases(struct symbol *aliases, size_t count)
{
	struct symbol *best = &aliases[count - 1];

	qsort(aliases, count, sizeof(*aliases), (GCompareFunc)symbol_compare_names);
	for (size_t i = 0; i < count && !best->size; i++)
		best->size = aliases[i].size;
}

/* Of two marks at one address the later counts, so the more cautious kind sorts last. */
static int compare_marks(const void *left, const void *right)
{
	const struct text_mark *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->kind, b->kind);
}

/*
 * A dozen passes read every name in the order of addresses. In the file's string table each name
 * would miss the cache, in each pass.
 */
static void pack_names(struct symtab *symtab)
{
	struct symbol *symbols = (struct symbol *)symtab->symbols->data;
	unsigned count = symtab->symbols->len;

	for (unsigned i = 0; i < count; i++) {
		const char *ahead = symbols[MIN(i + NAMES_AHEAD, count - 1)].name;

		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + CACHE_LINE_BYTES);
		symbols[i].name = g_string_chunk_insert(symtab->names, symbols[i].name);
	}
}

void symtab_finish(struct symtab *symtab)
{
	g_array_sort(symtab->marks, compare_marks);
	radix_sort(&symtab->symbols);
	pack_names(symtab);
	struct symbol *symbols = (struct symbol *)symtab->symbols->data;

	for (unsigned start = 0, end = 0; start < symtab->symbols->len; start = end) {
		while (end < symtab->symbols->len && symbols[end].address == symbols[start].address)
			end++;
		if (end - start > 1)
			rank_aliases(symbols + start, end - start);
	}
}

GArray *symtab_symbols(const struct symtab *symtab)
{
	return symtab->symbols;
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *symbol = array_floor(symtab->symbols, address);

	return symbol && address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

enum text_kind symtab_text_at(const struct symtab *symtab, uint64_t address, uint64_t *end)
{
	const struct text_mark *marks = (const struct text_mark *)symtab->marks->data;
	size_t before = array_count_up_to(symtab->marks, address);

	if (end)
		*end = before < symtab->marks->len ? marks[before].address : UINT64_MAX;
	return before ? marks[before - 1].kind : TEXT_UNMARKED;
}

const struct symbol *symtab_next_alias(const struct symtab *symtab, const struct symbol *symbol)
{
	return (const char *)symbol > symtab->symbols->data && symbol[-1].address == symbol->address
		       ? symbol - 1
		       : NULL;
}

/* Mangled names are long, and g_str_hash() takes them a byte at a time. */
static unsigned hash_name(const void *name)
{
	size_t length = strlen(name);
	uint64_t hash = length, word;

	if (length < sizeof(word))
		return g_str_hash(name);
	for (size_t at = 0; at < length; at += sizeof(word)) {
		memcpy(&word, (const char *)name + MIN(at, length - sizeof(word)), sizeof(word));
		hash = (hash ^ word) * HASH_MULTIPLIER;
		hash ^= hash >> 32;
	}
	return hash;
}

const struct symbol *symtab_find_exported(struct symtab *symtab, const char *name)
{
	if (!symtab->exported) {
		symtab->exported = g_hash_table_new(hash_name, g_str_equal);
		ARRAY_FOREACH (struct symbol, symbol, symtab->symbols) {
			if (symbol->exported &&
			    !(symbol->is_superseded &&
			      g_hash_table_contains(symtab->exported, symbol->name)))
				g_hash_table_insert(symtab->exported, (char *)symbol->name, symbol);
		}
	}
	return g_hash_table_lookup(symtab->exported, name);
}

bool symbol_is_thunk(const struct symbol *symbol)
{
	return symbol->name[1] == '_' && (g_str_has_prefix(symbol->name, "__x86_") ||
					  g_str_has_prefix(symbol->name, "__llvm_"));
}

bool symtab_may_have_thunks(const struct symtab *symtab)
{
	return symtab->has_thunks || !symtab->is_full;
}

static const char *cold_suffix(const struct symbol *symbol)
{
	const char *suffix = symbol->binding == STB_LOCAL ? strstr(symbol->name, ".cold") : NULL;

	return suffix && (!suffix[5] || suffix[5] == '.') ? suffix : NULL;
}

bool symbol_is_cold(const struct symbol *symbol)
{
	return cold_suffix(symbol);
}

static void prepend(GHashTable *table, void *key, const void *item)
{
	void *list = NULL;

	g_hash_table_steal_extended(table, key, NULL, &list);
	g_hash_table_insert(table, key, g_slist_prepend(list, (void *)item));
}

/* A poor hash that is quick to take, to rule most names out. */
static unsigned sketch_of(const char *name, size_t length)
{
	uint64_t middle = 0;

	if (length >= 2 * sizeof(middle))
		memcpy(&middle, name + length / 2, sizeof(middle));
	return (middle + length) * HASH_MULTIPLIER >> (64 - SKETCH_BITS);
}

static void pair_cold_pieces(struct symtab *symtab)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(hash_name, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
	g_autofree bool *has_sketch = g_new0(bool, 1 << SKETCH_BITS);

	symtab->cold_owners = table_new(NULL);
	symtab->cold_pieces = table_new((GDestroyNotify)g_slist_free);
	ARRAY_FOREACH (const struct symbol, symbol, symtab->symbols) {
		const char *suffix = cold_suffix(symbol);

		if (!suffix)
			continue;
		has_sketch[sketch_of(symbol->name, suffix - symbol->name)] = true;
		prepend(by_name,
			g_string_chunk_insert_len(symtab->names, symbol->name,
						  suffix - symbol->name),
			symbol);
	}
	if (!g_hash_table_size(by_name))
		return;
	ARRAY_FOREACH (struct symbol, symbol, symtab->symbols) {
		if (!has_sketch[sketch_of(symbol->name, strlen(symbol->name))])
			continue;
		for (const GSList *item = g_hash_table_lookup(by_name, symbol->name); item;
		     item = item->next) {
			const struct symbol *piece = item->data;

			/* A static of the piece's own source file beats any other of that name. */
			if (symbol->file == piece->file ||
			    !g_hash_table_contains(symtab->cold_owners, piece) ||
			    (!symbol->file &&
			     ((struct symbol *)g_hash_table_lookup(symtab->cold_owners, piece))
					     ->file != piece->file))
				g_hash_table_insert(symtab->cold_owners, (void *)piece, symbol);
		}
	}
	GHashTableIter iter;
	void *piece, *owner;

	for (g_hash_table_iter_init(&iter, symtab->cold_owners);
	     g_hash_table_iter_next(&iter, &piece, &owner);)
		prepend(symtab->cold_pieces, KEY(((struct symbol *)owner)->address), piece);
}

const struct symbol *symtab_cold_owner(struct symtab *symtab, const struct symbol *cold)
{
	if (!symtab->cold_owners)
		pair_cold_pieces(symtab);
	return g_hash_table_lookup(symtab->cold_owners, cold);
}

const GSList *symtab_cold_pieces(struct symtab *symtab, uint64_t address)
{
	if (!symtab->cold_owners)
		pair_cold_pieces(symtab);
	return g_hash_table_lookup(symtab->cold_pieces, KEY(address));
}
