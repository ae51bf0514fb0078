#include "user/binary/debug/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>

#include "user/binary/debug/debug_sections.h"
#include "user/binary/debug/die.h"

static bool has_skeletons(Dwarf *dwarf)
{
	UNITS_FOREACH (unit, dwarf) {
		if (unit.type == DW_UT_skeleton)
			return true;
	}
	return false;
}

static struct error *open_copy(struct dwarf_file *file, Elf *elf)
{
	g_autoptr(GHashTable) sections = debug_sections_new();
	AUTO(fd) int fd = -1;

	TRY(debug_sections_read(sections, elf, ""));
	split_dwarf_reserve(sections);
	TRY(debug_sections_write(sections, &fd));
	file->copy = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf_cntl(file->copy, ELF_C_FDREAD))
		return error_new("cannot copy it: %s", elf_errmsg(-1));
	file->dwarf = dwarf_begin_elf(file->copy, DWARF_C_READ, NULL);
	return NULL;
}

static struct error *open_dwarf(struct dwarf_file *file, Elf *elf)
{
	/* libdw follows a DW_FORM_ref_sup4 into the wrong file, which would give wrong types. */
	if (elf_has_section(elf, ".debug_sup"))
		return error_hint(error_new("it has a .debug_sup section"),
				  "run dwz without --dwarf-5");
	if (!debug_sections_use_zstd(elf))
		file->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (file->dwarf && has_skeletons(file->dwarf))
		g_clear_pointer(&file->dwarf, dwarf_end);
	if (!file->dwarf)
		TRY(open_copy(file, elf));
	return file->dwarf ? NULL : error_new("%s", dwarf_errmsg(-1));
}

static struct error *open_supplement(struct dwarf_file *file, Elf *elf, const char *path,
				     const struct binary *binary, const struct debug_search *search)
{
	/* It holds a path and then a build id. */
	const Elf_Data *link = elf_section_data(elf, ".gnu_debugaltlink");
	const char *name = link ? link->d_buf : NULL;
	const char *end = name ? memchr(name, '\0', link->d_size) : NULL;

	if (!end || name + link->d_size - end < 3)
		return error_new("its .gnu_debugaltlink is damaged");
	g_autoptr(GString) build_id = g_string_new(NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *wanted = g_build_filename(*name == '/' ? "" : directory, name, NULL);

	for (const char *byte = end + 1; byte < name + link->d_size; byte++)
		g_string_append_printf(build_id, "%02x", (unsigned char)*byte);
	file->supplement_file = debug_file_find_supplement(binary, search, wanted, build_id->str);
	if (!file->supplement_file)
		return error_hint(
			error_new("dwz moved a part to %s, which is missing or for another build",
				  name),
			"install that file, or put it in --with-syms");
	Elf *other = file->supplement_file->elf;

	if (elf_has_section(other, ".gnu_debugaltlink"))
		return error_new("%s refers to yet another file", name);
	file->supplement = g_new0(struct dwarf_file, 1);
	TRY(open_dwarf(file->supplement, other));
	if (has_skeletons(file->supplement->dwarf))
		return error_new("%s refers to yet another file", name);
	dwarf_setalt(file->dwarf, file->supplement->dwarf);
	return NULL;
}

static struct error *redirect_skeletons(struct dwarf_file *file, const struct binary *binary,
					const struct debug_search *search)
{
	UNITS_FOREACH (unit, file->copy ? file->dwarf : NULL) {
		if (unit.type != DW_UT_skeleton)
			continue;
		file->split = file->split ?: split_dwarf_new(file->copy, binary, search);
		if (!split_dwarf_redirect(file->split, &unit.die))
			return error_new("a unit names its .dwo file in an unknown way");
	}
	return NULL;
}

struct error *dwarf_file_new(Elf *elf, const char *path, const struct binary *binary,
			     const struct debug_search *search, struct dwarf_file **out)
{
	AUTO(dwarf_file) struct dwarf_file *file = g_new0(struct dwarf_file, 1);
	const char *link;
	const void *link_id;

	TRY(open_dwarf(file, elf));
	/* libdw takes other names for that section too. */
	if (elf_has_section(elf, ".gnu_debugaltlink") ||
	    dwelf_dwarf_gnu_debugaltlink(file->dwarf, &link, &link_id))
		TRY(open_supplement(file, elf, path, binary, search));
	TRY(redirect_skeletons(file, binary, search));
	*out = TAKE(file);
	return NULL;
}

void dwarf_file_free(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	split_dwarf_free(file->split);
	elf_end(file->copy);
	dwarf_file_free(file->supplement);
	debug_file_free(file->supplement_file);
	g_free(file);
}
