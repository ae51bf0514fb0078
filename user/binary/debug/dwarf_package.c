#include "user/binary/debug/dwarf_package.h"

#include <string.h>

#include "user/binary/debug/debug_sections.h"

#define STRINGS ".debug_str.dwo"
#define STRING_OFFSETS ".debug_str_offsets.dwo"
#define GNU_VERSION 2
#define STANDARD_VERSION 5

/*
 * An index is this header, a hash table of 64-bit ids, a row number for each, the section of each
 * column, a table of offsets and one of sizes. All but the ids are 32 bits wide.
 */
struct index_header {
	uint32_t version, columns, rows, slots;
};

static uint64_t number_at(GBytes *bytes, uint64_t offset, unsigned size)
{
	size_t length = bytes ? g_bytes_get_size(bytes) : 0;
	uint64_t number = 0;

	if (offset <= length && size <= length - offset)
		memcpy(&number, (const char *)g_bytes_get_data(bytes, NULL) + offset, size);
	return number;
}

static bool read_header(GBytes *index, struct index_header *header)
{
	if (!index || g_bytes_get_size(index) < sizeof(*header))
		return false;
	memcpy(header, g_bytes_get_data(index, NULL), sizeof(*header));
	return (header->version == GNU_VERSION || header->version == STANDARD_VERSION) &&
	       header->slots <= g_bytes_get_size(index) / sizeof(uint64_t) &&
	       header->columns <= UINT8_MAX;
}

/* Rows count from 1, and 0 is none. */
static uint64_t find_row(GBytes *index, const struct index_header *header, uint64_t id)
{
	uint64_t mask = header->slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
	uint64_t rows = sizeof(*header) + UINT64_C(8) * header->slots;

	for (uint32_t i = 0; i < header->slots; i++, slot = (slot + step) & mask) {
		uint64_t row = number_at(index, rows + 4 * slot, 4);

		if (!row || number_at(index, sizeof(*header) + 8 * slot, 8) == id)
			return row;
	}
	return 0;
}

/* By DW_SECT_ number, in GNU's version and in DWARF 5. The rest say nothing about functions. */
static const char *const section_names[][2] = {
	[1] = { ".debug_info.dwo", ".debug_info.dwo" },
	[3] = { ".debug_abbrev.dwo", ".debug_abbrev.dwo" },
	[5] = { ".debug_loc.dwo", ".debug_loclists.dwo" },
	[6] = { STRING_OFFSETS, STRING_OFFSETS },
	[8] = { NULL, ".debug_rnglists.dwo" },
};

/* Copies only the unit's own strings. A copy of all for each unit would take too much memory. */
static bool add_strings(GHashTable *unit, GBytes *all, size_t header_size, unsigned offset_size)
{
	GBytes *shared_offsets = g_hash_table_lookup(unit, STRING_OFFSETS);

	if (!all || !shared_offsets)
		return false;
	size_t all_size, size = g_bytes_get_size(shared_offsets);
	const char *text = g_bytes_get_data(all, &all_size);
	g_autofree char *offsets = g_memdup2(g_bytes_get_data(shared_offsets, NULL), size);
	g_autoptr(GString) own = g_string_new(NULL);

	for (size_t at = header_size; at + offset_size <= size; at += offset_size) {
		uint64_t from = number_at(shared_offsets, at, offset_size), to = own->len;

		/* A unit may name a string twice, but not so often as to outgrow all the others. */
		if (from >= all_size || own->len / 2 > all_size)
			return false;
		g_string_append_len(own, text + from, strnlen(text + from, all_size - from));
		g_string_append_c(own, '\0');
		memcpy(offsets + at, &to, offset_size);
	}
	g_hash_table_insert(unit, g_strdup(STRINGS), g_string_free_to_bytes(TAKE(own)));
	g_hash_table_insert(unit, g_strdup(STRING_OFFSETS), g_bytes_new_take(TAKE(offsets), size));
	return true;
}

GHashTable *dwarf_package_unit(GHashTable *package, uint64_t id, unsigned offset_size)
{
	GBytes *index = g_hash_table_lookup(package, ".debug_cu_index");
	struct index_header header;
	uint64_t row = read_header(index, &header) ? find_row(index, &header, id) : 0;

	if (!row || row > header.rows)
		return NULL;
	g_autoptr(GHashTable) unit = debug_sections_new();
	uint64_t row_bytes = UINT64_C(4) * header.columns;
	uint64_t columns = sizeof(header) + UINT64_C(12) * header.slots;

	for (uint64_t cell = columns; cell < columns + row_bytes; cell += 4) {
		uint64_t kind = number_at(index, cell, 4);
		const char *name = kind < G_N_ELEMENTS(section_names)
					   ? section_names[kind][header.version != GNU_VERSION]
					   : NULL;
		uint64_t offset = number_at(index, cell + row * row_bytes, 4);
		uint64_t size = number_at(index, cell + (header.rows + row) * row_bytes, 4);
		GBytes *whole = name ? g_hash_table_lookup(package, name) : NULL;

		if (!name || !size)
			continue;
		if (!whole || offset + size > g_bytes_get_size(whole))
			return NULL;
		g_hash_table_insert(unit, g_strdup(name),
				    g_bytes_new_from_bytes(whole, offset, size));
	}
	return add_strings(unit, g_hash_table_lookup(package, STRINGS),
			   header.version == GNU_VERSION ? 0 : 2 * offset_size, offset_size)
		       ? TAKE(unit)
		       : NULL;
}

bool dwarf_package_has_types(GHashTable *package)
{
	struct index_header header;

	return read_header(g_hash_table_lookup(package, ".debug_tu_index"), &header) && header.rows;
}
