#include "user/code/variables.h"

#include <string.h>

#include "user/binary/debug/debug_file.h"
#include "user/binary/demangle.h"

static bool is_named(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	/* The program's copy of a library's variable has a version after its name. */
	if (strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '@'))
		return true;
	if (!looks_mangled(symbol) ||
	    !strstr(symbol, strrchr(name, ':') ? strrchr(name, ':') + 1 : name))
		return false;
	g_autofree char *plain = demangle(symbol, DEMANGLE_SIMPLE);

	return g_str_equal(plain, name);
}

static struct variable find_in(Elf *elf, unsigned section_type, const char *name)
{
	struct symbol_cursor cursor = elf_symbols(elf, section_type);
	struct variable found = { 0 };

	while (symbol_cursor_next(&cursor)) {
		const GElf_Sym *symbol = &cursor.symbol;
		unsigned type = GELF_ST_TYPE(symbol->st_info);

		if ((type != STT_OBJECT && type != STT_TLS) || symbol->st_shndx == SHN_UNDEF ||
		    !is_named(cursor.name, name))
			continue;
		bool is_global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;

		found = (struct variable){ symbol->st_value, symbol->st_size,
					   is_global ? 1 : found.matches + 1, type == STT_TLS };
		if (is_global)
			break;
	}
	return found;
}

struct variable module_find_variable(struct module *module, const char *name)
{
	struct variable found = find_in(module->binary->elf, SHT_SYMTAB, name);

	module_load(module);
	if (!found.matches && module->debug_file && module->debug_file->elf)
		found = find_in(module->debug_file->elf, SHT_SYMTAB, name);
	return found.matches ? found : find_in(module->binary->elf, SHT_DYNSYM, name);
}
