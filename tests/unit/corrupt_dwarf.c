/* Damaged DWARF, in a program or in the files that it names, costs only lines and values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <glib/gstdio.h>

#include "user/base/containers.h"
#include "user/binary/debug/inline_table.h"
#include "user/binary/debug/inlined.h"
#include "user/binary/debug/source_lines.h"
#include "user/values/debug_info.h"

#define ROUNDS 150
#define SOURCES \
	" \"$0\"/tests/programs/described.cc \"$0\"/tests/programs/described_part.c -o program"

struct form {
	const char *build;
	const char *damaged; /* the file */
};

static void run_in(const char *directory, const char *script, const char *argument)
{
	const char *command[] = { "/bin/sh", "-c", script, argument, NULL };
	int status = -1;

	g_spawn_sync(directory, (char **)command, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
	assert_int_equal(status, 0);
}

static void read_inlined(struct debug_units *units, const struct binary *binary,
			 const struct symtab *symtab)
{
	struct inline_tables *tables = inline_tables_new(units);

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab))
		inline_table_find(inline_tables_read(tables, symbol->address), symbol->address);
	inline_tables_free(tables);
	inlined_copies_named(units, binary, "e", &(unsigned){ 0 });
}

/* Returns how many functions have both a line and a signature. */
static unsigned read_all(const char *path)
{
	AUTO(binary) struct binary *binary = NULL;
	AUTO(fd) int root = open("/", O_PATH);
	struct symtab *symtab = symtab_new();
	struct signature signature;
	unsigned count = 0, line;

	assert_null(binary_new(open(path, O_RDONLY), path, &binary));
	symtab_add_elf(symtab, binary, binary->elf);
	symtab_finish(symtab);
	struct debug_units *units = debug_units_new(
		binary, NULL, &(struct debug_search){ .root_fd = root }, true, true);
	struct debug_info *info = debug_info_new(units, binary->arch->abi);

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab))
		count += source_lines_find(units, symbol->address, &line) &&
			 debug_info_signature(info, symbol->address, false, &signature);
	debug_info_enum(info, "mood");
	read_inlined(units, binary, symtab);
	debug_info_free(info);
	debug_units_free(units);
	symtab_free(symtab);
	return count;
}

/* The offsets of the bytes of its .debug_ sections. */
static GArray *debug_bytes(char *image, size_t size)
{
	GArray *offsets = ARRAY_NEW(size_t);
	Elf *elf = elf_memory(image, size);
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!g_str_has_prefix(elf_strptr(elf, names, header.sh_name), ".debug_"))
			continue;
		for (size_t at = header.sh_offset; at < header.sh_offset + header.sh_size; at++)
			g_array_append_val(offsets, at);
	}
	elf_end(elf);
	return offsets;
}

static void survives(void **state)
{
	const struct form *form = *state;
	g_autofree char *here = g_get_current_dir(), *directory = g_dir_make_tmp(NULL, NULL);
	g_autofree char *program = g_build_filename(directory, "program", NULL);
	g_autofree char *damaged = g_build_filename(directory, form->damaged, NULL);
	g_autofree char *whole = NULL;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned noticed = 0;
	size_t size;

	run_in(directory, form->build, here);
	assert_int_equal(read_all(program), 4);
	assert_true(g_file_get_contents(damaged, &whole, &size, NULL));
	g_autoptr(GArray) offsets = debug_bytes(whole, size);

	for (unsigned round = 0; round < ROUNDS; round++) {
		g_autofree char *copy = g_memdup2(whole, size);

		for (unsigned i = 0; i <= round % 8; i++)
			copy[g_array_index(offsets, size_t, g_rand_int(random) % offsets->len)] =
				(char)g_rand_int(random);
		assert_true(g_file_set_contents_full(damaged, copy, size, G_FILE_SET_CONTENTS_NONE,
						     0600, NULL));
		noticed += read_all(program) < 4;
	}
	assert_true(noticed);
	run_in("/", "rm -r \"$0\"", directory);
}

#define FORM(title, build, damaged)                         \
	{                                                   \
		title, survives, NULL, NULL, &(struct form) \
		{                                           \
			build, damaged                      \
		}                                           \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FORM("zstd", "gcc -g" SOURCES " && objcopy --compress-debug-sections=zstd program",
		     "program"),
		FORM("skeletons", "gcc -g -gsplit-dwarf" SOURCES, "program"),
		FORM("dwo", "gcc -g -gsplit-dwarf" SOURCES, "program-described.dwo"),
		FORM("dwp",
		     "gcc -gdwarf-4 -gsplit-dwarf" SOURCES
		     " && dwp -o program.dwp *.dwo && rm *.dwo",
		     "program.dwp"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
