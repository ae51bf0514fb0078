#include "user/binary/vtables.h"

#include <string.h>

#include "user/base/containers.h"

/* No class has more than some tens of direct bases, at two words each. */
#define MAX_TYPE_INFO_WORDS 64

/* A word of constant data, as the loader leaves it. */
struct pointer {
	uint64_t address;
	uint64_t value;	    /* 0 if it leads to another file */
	const char *symbol; /* or NULL */
};

static bool is_base_type_info(const char *symbol, const GRegex *bases)
{
	return (g_str_has_prefix(symbol, "_ZTISt") || g_str_has_prefix(symbol, "_ZTINSt")) &&
	       g_regex_match(bases, symbol, 0, NULL);
}

/* Only a derived class needs a base object's destructor, or inherits this method of streambuf. */
static bool is_inherited(const char *symbol, const GRegex *bases)
{
	return g_str_has_prefix(symbol, "_ZNSt") &&
	       (g_str_has_suffix(symbol, "D2Ev") || g_str_has_suffix(symbol, "9showmanycEv")) &&
	       g_regex_match(bases, symbol, 0, NULL);
}

enum derivation vtables_derivation(const struct binary *binary, const GRegex *bases)
{
	struct symbol_cursor cursor = elf_symbols(binary->elf, SHT_DYNSYM);
	bool names_base = false, inherits = false, has_rtti = false;

	while (symbol_cursor_next(&cursor)) {
		if (cursor.symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(cursor.symbol.st_info) == STT_FUNC)
			continue;
		names_base = names_base || is_base_type_info(cursor.name, bases);
		if (cursor.symbol.st_shndx == SHN_UNDEF)
			inherits = inherits || is_inherited(cursor.name, bases);
		has_rtti |= g_str_has_prefix(cursor.name, "_ZTVN10__cxxabiv1");
	}
	if (names_base && has_rtti)
		return DERIVES_PERHAPS;
	return inherits ? DERIVES_WITHOUT_RTTI : DERIVES_NOT;
}

static void add_words(const struct binary *binary, const char *section, GArray *pointers)
{
	unsigned word_bytes = binary->arch->word_bytes;
	GElf_Shdr header;
	const uint8_t *bytes = elf_find_section(binary->elf, section, &header)
				       ? binary_bytes(binary, header.sh_addr, header.sh_size)
				       : NULL;

	if (!bytes)
		return;
	for (uint64_t at = -header.sh_addr % word_bytes; at + word_bytes <= header.sh_size;
	     at += word_bytes) {
		struct pointer pointer = { .address = header.sh_addr + at };

		memcpy(&pointer.value, bytes + at, word_bytes);
		if (pointer.value > binary->base && pointer.value < binary->end)
			g_array_append_val(pointers, pointer);
	}
}

static void add_relocations(const struct binary *binary, const char *section, GArray *pointers)
{
	struct symbol_cursor symbols = elf_symbols(binary->elf, SHT_DYNSYM);
	Elf_Data *data = elf_section_data(binary->elf, section);
	GElf_Rela relocation;

	for (int i = 0; binary_read_relocation(binary, data, i, &relocation); i++) {
		struct pointer pointer = { relocation.r_offset, relocation.r_addend, NULL };

		if (GELF_R_SYM(relocation.r_info) &&
		    symbol_cursor_seek(&symbols, GELF_R_SYM(relocation.r_info))) {
			pointer.symbol = symbols.name;
			pointer.value = symbols.symbol.st_value
						? symbols.symbol.st_value + relocation.r_addend
						: 0;
		}
		g_array_append_val(pointers, pointer);
	}
}

/* By address. Linkers differ in whether a word that is to be relocated holds its value. */
static GArray *read_pointers(const struct binary *binary)
{
	GArray *pointers = ARRAY_NEW(struct pointer);
	unsigned kept = 0;

	if (binary->base)
		add_words(binary, ".rodata", pointers);
	add_words(binary, ".data.rel.ro", pointers);
	add_relocations(binary, ".rela.dyn", pointers);
	add_relocations(binary, ".rel.dyn", pointers);
	g_array_sort(pointers, compare_leading_key);
	ARRAY_FOREACH (const struct pointer, pointer, pointers) {
		if (kept &&
		    g_array_index(pointers, struct pointer, kept - 1).address == pointer->address)
			kept--;
		g_array_index(pointers, struct pointer, kept++) = *pointer;
	}
	return g_array_set_size(pointers, kept);
}

/* A type_info starts with a pointer into the vtable of one of these. */
static bool is_class_info(const char *symbol)
{
	return g_pattern_match_simple("_ZTVN10__cxxabiv1*i_class_type_infoE", symbol);
}

struct search {
	const struct binary *binary;
	GArray *pointers;
	GHashTable *derived;	 /* the addresses of type_infos */
	GHashTable *class_infos; /* what a type_info starts with, if the loader copies that here */
};

static void find_copied_symbols(struct search *search, const GRegex *bases)
{
	struct symbol_cursor cursor = elf_symbols(search->binary->elf, SHT_DYNSYM);
	uint64_t first_slot = 2 * (uint64_t)search->binary->arch->word_bytes;

	while (symbol_cursor_next(&cursor)) {
		if (cursor.symbol.st_value && is_base_type_info(cursor.name, bases))
			g_hash_table_add(search->derived, KEY(cursor.symbol.st_value));
		else if (cursor.symbol.st_value && is_class_info(cursor.name))
			g_hash_table_add(search->class_infos,
					 KEY(cursor.symbol.st_value + first_slot));
	}
}

static bool leads_to_code(const struct binary *binary, const struct pointer *pointer)
{
	return pointer->value
		       ? binary_is_code(binary, binary_code_address(binary, pointer->value))
		       : pointer->symbol && !g_pattern_match_simple("_ZT?N*", pointer->symbol) &&
				 !g_str_has_prefix(pointer->symbol, "_ZTI");
}

/* The type_info whose list of bases holds `base`, or 0. */
static uint64_t type_info_around(const struct search *search, const struct pointer *base)
{
	const struct pointer *first = (const struct pointer *)search->pointers->data;
	uint64_t most = MAX_TYPE_INFO_WORDS * (uint64_t)search->binary->arch->word_bytes;

	for (const struct pointer *at = base; at > first && base->address - at->address < most;) {
		at--;
		if ((at->symbol && is_class_info(at->symbol)) ||
		    g_hash_table_contains(search->class_infos, KEY(at->value)))
			return at->address;
	}
	return 0;
}

/* In a vtable, the functions follow the pointer to the class's type_info. */
static unsigned count_slots(const struct search *search, const struct pointer *type_info)
{
	const struct pointer *last = ARRAY_LAST(struct pointer, search->pointers), *at = type_info;

	while (at < last && at[1].address == at->address + search->binary->arch->word_bytes &&
	       leads_to_code(search->binary, at + 1))
		at++;
	return at - type_info;
}

void vtables_find_overrides(const struct binary *binary, const GRegex *bases, GArray *functions)
{
	g_autoptr(GArray) pointers = read_pointers(binary);
	g_autoptr(GHashTable) derived = table_new(NULL), class_infos = table_new(NULL);
	struct search search = { binary, pointers, derived, class_infos };

	find_copied_symbols(&search, bases);
	for (bool grew = true; grew;) {
		grew = false;
		ARRAY_FOREACH (const struct pointer, pointer, pointers) {
			bool names_class =
				g_hash_table_contains(derived, KEY(pointer->value)) ||
				(pointer->symbol && is_base_type_info(pointer->symbol, bases));
			uint64_t heir = names_class && !count_slots(&search, pointer)
						? type_info_around(&search, pointer)
						: 0;

			grew |= heir && g_hash_table_add(derived, KEY(heir));
		}
	}
	ARRAY_FOREACH (const struct pointer, pointer, pointers) {
		unsigned slots = g_hash_table_contains(derived, KEY(pointer->value))
					 ? count_slots(&search, pointer)
					 : 0;

		for (unsigned slot = 1; slot <= slots; slot++) {
			if (pointer[slot].value)
				g_array_append_val(functions, pointer[slot].value);
		}
	}
}
