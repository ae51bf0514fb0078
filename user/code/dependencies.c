#include "user/code/dependencies.h"

#include "user/base/containers.h"
#include "user/base/files.h"

/* The names after a DT_NEEDED or a DT_SONAME. They point into the file. */
static GPtrArray *dynamic_names(const struct binary *binary, int tag)
{
	GElf_Shdr header;
	Elf_Data *entries =
		elf_getdata(elf_find_section_of_type(binary->elf, SHT_DYNAMIC, &header), NULL);
	GPtrArray *names = g_ptr_array_new();
	GElf_Dyn entry;

	for (int i = 0; entries && gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		char *name = entry.d_tag == tag
				     ? elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val)
				     : NULL;

		if (name)
			g_ptr_array_add(names, name);
	}
	return names;
}

/* A library without a soname is often reached through a link, as libx.so leads to libx.so.1. */
static bool answers_to(const struct module *library, const GPtrArray *soname, const char *needed)
{
	return (soname->len && g_str_equal(soname->pdata[0], needed)) ||
	       g_str_has_prefix(library->binary->name, path_base_name(needed));
}

static bool is_mapped(GArray *mappings, const char *needed)
{
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (!mapping->module)
			continue;
		g_autoptr(GPtrArray) soname = dynamic_names(mapping->module->binary, DT_SONAME);

		if (answers_to(mapping->module, soname, needed))
			return true;
	}
	return false;
}

bool dependencies_are_mapped(GArray *mappings, const struct module *module)
{
	g_autoptr(GPtrArray) needed = dynamic_names(module->binary, DT_NEEDED);

	POINTERS_FOREACH (const char, name, needed) {
		if (!is_mapped(mappings, name))
			return false;
	}
	return true;
}

static bool needs(const struct module *module, const struct module *library,
		  const GPtrArray *soname)
{
	g_autoptr(GPtrArray) needed = dynamic_names(module->binary, DT_NEEDED);

	POINTERS_FOREACH (const char, name, needed) {
		if (answers_to(library, soname, name))
			return true;
	}
	return false;
}

bool library_is_private(GArray *mappings, const struct module *library, const struct module *caller)
{
	g_autoptr(GPtrArray) users = g_ptr_array_new();

	if (library == caller || library->is_program)
		return false;
	g_ptr_array_add(users, (void *)library);
	POINTERS_FOREACH (const struct module, used, users) {
		g_autoptr(GPtrArray) soname = dynamic_names(used->binary, DT_SONAME);

		ARRAY_FOREACH (const struct mapping, mapping, mappings) {
			struct module *user = mapping->module;

			if (!user || g_ptr_array_find(users, user, NULL) ||
			    !needs(user, used, soname))
				continue;
			if (user == caller || user->is_program)
				return false;
			g_ptr_array_add(users, user);
		}
	}
	/* A library that nothing needs may have been preloaded. */
	return users->len > 1;
}
