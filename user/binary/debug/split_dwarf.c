#include "user/binary/debug/split_dwarf.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/warnings.h"
#include "user/binary/debug/debug_sections.h"
#include "user/binary/debug/die.h"
#include "user/binary/debug/dwarf_package.h"

#define STRINGS ".debug_str"
#define PATH_BYTES 32
/* This names no file, and is absolute so that libdw tries no other directory. */
#define NO_PATH "/"

struct split_dwarf {
	const struct binary *binary;
	const struct debug_search *search;
	Elf_Data *strings;
	Elf_Data *string_offsets; /* NULL before DWARF 5 */
	char *path;		  /* the room at the end of the strings */
	GHashTable *names;	  /* what each skeleton had for a path, by its unit */
	struct debug_file *package_file;
	GHashTable *package; /* its sections */
	bool has_warned;
};

void split_dwarf_reserve(GHashTable *sections)
{
	GBytes *strings = g_hash_table_lookup(sections, STRINGS);
	size_t size = strings ? g_bytes_get_size(strings) : 0;
	char *longer = g_malloc0(size + 1 + PATH_BYTES);

	if (size)
		memcpy(longer, g_bytes_get_data(strings, NULL), size);
	g_hash_table_insert(sections, g_strdup(STRINGS),
			    g_bytes_new_take(longer, size + 1 + PATH_BYTES));
}

static void open_package(struct split_dwarf *split)
{
	g_autofree char *path = g_strconcat(split->binary->path, ".dwp", NULL);
	g_autoptr(GPtrArray) files = debug_files_named(split->binary, split->search, path);

	split->package = debug_sections_new();
	if (!files->len)
		return;
	split->package_file = g_ptr_array_steal_index(files, 0);
	AUTO(error)
	struct error *err = debug_sections_read(split->package, split->package_file->elf, "");

	if (err)
		warn_missing("cannot read %s: %s", path, error_text(err));
	else if (dwarf_package_has_types(split->package))
		warn_missing(
			"the type units in %s are not read, so values may be missing; keep the .dwo files, or leave out -fdebug-types-section",
			path);
}

struct split_dwarf *split_dwarf_new(Elf *copy, const struct binary *binary,
				    const struct debug_search *search)
{
	struct split_dwarf *split = g_new0(struct split_dwarf, 1);

	split->binary = binary;
	split->search = search;
	split->strings = elf_section_data(copy, STRINGS);
	split->string_offsets = elf_section_data(copy, ".debug_str_offsets");
	split->path = (char *)split->strings->d_buf + split->strings->d_size - PATH_BYTES;
	split->names = table_new(NULL);
	g_strlcpy(split->path, NO_PATH, PATH_BYTES);
	return split;
}

void split_dwarf_free(struct split_dwarf *split)
{
	if (!split)
		return;
	g_clear_pointer(&split->package, g_hash_table_unref);
	debug_file_free(split->package_file);
	g_hash_table_unref(split->names);
	g_free(split);
}

/* Where the offset of an attribute's string is kept, or NULL. */
static void *find_offset(const struct split_dwarf *split, Dwarf_Die *skeleton,
			 Dwarf_Attribute *attribute, unsigned size)
{
	uint64_t offset = (uintptr_t)dwarf_formstring(attribute) - (uintptr_t)split->strings->d_buf;
	Dwarf_Word at = die_number(skeleton, DW_AT_str_offsets_base, 0);

	if (dwarf_whatform(attribute) == DW_FORM_strp)
		return attribute->valp;
	for (const Elf_Data *table = split->string_offsets;
	     table && at < table->d_size && size <= table->d_size - at; at += size) {
		if (memcmp((char *)table->d_buf + at, &offset, size) == 0)
			return (char *)table->d_buf + at;
	}
	return NULL;
}

static Dwarf_Attribute *find_path(Dwarf_Die *skeleton, Dwarf_Attribute *attribute)
{
	return dwarf_attr(skeleton, DW_AT_dwo_name, attribute)
		       ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, attribute);
}

static bool leads_to_us(const struct split_dwarf *split, Dwarf_Die *skeleton)
{
	return dwarf_formstring(find_path(skeleton, &(Dwarf_Attribute){ 0 })) == split->path;
}

bool split_dwarf_redirect(struct split_dwarf *split, Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(find_path(skeleton, &attribute));
	uint64_t offset = split->path - (char *)split->strings->d_buf;
	uint8_t size;

	if (!name || !dwarf_diecu(skeleton, &(Dwarf_Die){ 0 }, NULL, &size))
		return false;
	void *cell = find_offset(split, skeleton, &attribute, size);

	if (cell)
		memcpy(cell, &offset, size);
	g_hash_table_insert(split->names, skeleton->cu, (char *)name);
	return leads_to_us(split, skeleton);
}

/* libdw remembers a failure, so it gets only a file that has the unit. */
static bool has_unit(int fd, uint64_t id)
{
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	uint64_t found = ~id;

	UNITS_FOREACH (unit, dwarf) {
		if (unit.type == DW_UT_split_compile && found != id)
			dwarf_cu_info(unit.cu, NULL, NULL, NULL, NULL, &found, NULL, NULL);
	}
	dwarf_end(dwarf);
	return found == id;
}

static bool join_sections(struct split_dwarf *split, GHashTable *sections, Dwarf_Die *skeleton,
			  uint64_t id, Dwarf_Die *unit)
{
	AUTO(fd) int fd = -1;
	AUTO(error) struct error *err = sections ? debug_sections_write(sections, &fd) : NULL;

	if (fd < 0 || !has_unit(fd, id) || !leads_to_us(split, skeleton))
		return false;
	g_autofree char *path = descriptor_path(fd);

	g_strlcpy(split->path, path, PATH_BYTES);
	int result = dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL);

	g_strlcpy(split->path, NO_PATH, PATH_BYTES);
	return result == 0 && unit->addr;
}

bool split_dwarf_join(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
	const char *name = g_hash_table_lookup(split->names, skeleton->cu);
	const char *directory = die_string(skeleton, DW_AT_comp_dir);
	g_autofree char *path =
		g_build_filename(*name == '/' || !directory ? "" : directory, name, NULL);
	g_autoptr(GPtrArray) files = debug_files_named(split->binary, split->search, path);
	uint64_t id = 0;
	uint8_t offset_size = 4;

	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, &offset_size);
	POINTERS_FOREACH (struct debug_file, file, files) {
		g_autoptr(GHashTable) sections = debug_sections_new();
		AUTO(error)
		struct error *err = debug_sections_read(sections, file->elf, ".dwo");

		if (!err && join_sections(split, sections, skeleton, id, unit))
			return true;
	}
	if (!split->package)
		open_package(split);
	g_autoptr(GHashTable) packaged = dwarf_package_unit(split->package, id, offset_size);

	if (join_sections(split, packaged, skeleton, id, unit))
		return true;
	if (!split->has_warned)
		warn_missing(
			"%s lacks some of its debug information, since %s is %s; put its .dwo files or %s.dwp beside it or in --with-syms",
			split->binary->name, path,
			files->len ? "damaged or for another build" : "missing",
			split->binary->name);
	split->has_warned = true;
	return false;
}
