/*
 * A printed name, given as a pattern, selects the functions that print so and no others. The
 * arguments, if there are any, are how many names to try and the ELF files to take them from.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/binary/symtab.h"
#include "user/filter/selector.h"

static unsigned names_to_try = 25; /* spread evenly, besides all of the test program's own */
static char **files;

static void check_name(const GArray *symbols, const GPtrArray *printed, const char *name,
		       struct filter_options options)
{
	g_autoptr(GArray) specs = ARRAY_NEW(struct filter_spec);
	g_autofree char *text = g_strconcat(name, "@depth=2", NULL);
	AUTO(selector) struct selector *selector = NULL;

	g_array_append_vals(specs, &(struct filter_spec){ 'F', text }, 1);
	options.specs = specs;
	AUTO(error) struct error *err = selector_new(&options, &selector);

	if (err)
		fail_msg("%s", error_text(err));
	ARRAY_FOREACH (const struct symbol, symbol, symbols)
		selector_learn(selector, &(struct candidate){ .symbol = symbol->name });
	for (unsigned i = 0; i < symbols->len; i++) {
		struct candidate candidate = {
			.symbol = g_array_index(symbols, struct symbol, i).name
		};
		struct rule rule = { 0 };

		selector_match(selector, &candidate, &rule);
		if ((rule.depth == 2) != g_str_equal(printed->pdata[i], name))
			fail_msg("'%s' %s %s", name, rule.depth ? "selects" : "misses",
				 (char *)printed->pdata[i]);
	}
}

static bool is_own(const char *name)
{
	return g_str_has_prefix(name, "main") || g_str_has_prefix(name, "box::") ||
	       g_str_has_prefix(name, "run(") || strstr(name, "hidden") ||
	       strstr(name, "odd_names");
}

static void check_mode(const GArray *symbols, enum demangle_mode mode)
{
	g_autoptr(GPtrArray) printed = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
	unsigned step = symbols->len / names_to_try + 1;

	ARRAY_FOREACH (const struct symbol, symbol, symbols)
		g_ptr_array_add(printed, demangle(symbol->name, mode));
	for (unsigned i = 0; i < printed->len; i++) {
		char *name = printed->pdata[i];

		if ((i % step && !is_own(name)) || !g_hash_table_add(tried, name))
			continue;
		for (enum match_type match = MATCH_REGEX; match <= MATCH_GLOB; match++)
			check_name(symbols, printed, name,
				   (struct filter_options){ .match = match, .demangle = mode });
	}
	assert_true(g_hash_table_size(tried) > 10);
}

static void check_file(const char *path)
{
	AUTO(binary) struct binary *binary = NULL;
	struct symtab *symtab = symtab_new();

	assert_null(binary_new(open(path, O_RDONLY), path, &binary));
	symtab_add_elf(symtab, binary, binary->elf);
	symtab_finish(symtab);
	for (enum demangle_mode mode = DEMANGLE_SIMPLE; mode <= DEMANGLE_NONE; mode++)
		check_mode(symtab_symbols(symtab), mode);
	symtab_free(symtab);
}

/* `*state` is a command that builds "$0". */
static void built_program(void **state)
{
	char *path = g_build_filename(g_get_tmp_dir(), "pasted-names-XXXXXX", NULL);
	const char *command[] = { "/bin/sh", "-c", *state, path, NULL };
	int status = -1;

	close(g_mkstemp(path));
	g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
	assert_int_equal(status, 0);
	check_file(path);
	g_unlink(path);
	g_free(path);
}

static void given_files(G_GNUC_UNUSED void **state)
{
	for (char **path = files; *path; path++)
		check_file(*path);
}

#define BUILT_BY(title, command)                          \
	{                                                 \
		title, built_program, NULL, NULL, command \
	}

int main(int count, char **arguments)
{
	const struct CMUnitTest built[] = {
		BUILT_BY("cxx", "g++ -static-libstdc++ tests/programs/odd_names.cc -o \"$0\""),
		BUILT_BY("rust", "rustc tests/programs/odd_names.rs -o \"$0\""),
		BUILT_BY(
			"rust_v0",
			"rustc -C symbol-mangling-version=v0 tests/programs/odd_names.rs -o \"$0\""),
		BUILT_BY(
			"go",
			"GOCACHE=${GOCACHE:-$PWD/build/go} go build -o \"$0\" tests/programs/odd_names.go"),
	};
	const struct CMUnitTest given[] = { cmocka_unit_test(given_files) };

	if (count < 3)
		return cmocka_run_group_tests(built, NULL, NULL);
	names_to_try = MAX(strtoul(arguments[1], NULL, 10), 1);
	files = arguments + 2;
	return cmocka_run_group_tests(given, NULL, NULL);
}
