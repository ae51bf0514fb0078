/* Checks where values are said to be against what the compilers say about their own code. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <dwarf.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#include "arch/arm/registers.h"
#include "user/base/containers.h"
#include "user/values/debug_info.h"
#include "user/values/dwarf_types.h"
#include "user/values/mangled.h"
#include "user/values/values.h"

/* On 32-bit Arm, GCC numbers sN from 64, and clang dN from 256. */
#define DWARF_ARM_S0 64
#define DWARF_ARM_D0 256

struct library {
	struct binary *binary;
	struct symtab *symtab;
	const struct abi *abi;
	struct debug_units *units;
	struct debug_info *info;
	unsigned compared;
};

static struct library build(const char *compiler, const char *source)
{
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("conventions-XXXXXX.so", &path, NULL), status;
	g_autofree char *command =
		g_strdup_printf("%s -w -g -fPIC -shared -nostdlib tests/programs/%s -o '%s'",
				compiler, source, path);
	struct library library = { .symtab = symtab_new() };

	close(fd);
	assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL));
	assert_int_equal(status, 0);
	assert_null(binary_new(open(path, O_RDONLY), path, &library.binary));
	g_unlink(path);
	symtab_add_elf(library.symtab, library.binary, library.binary->elf);
	symtab_finish(library.symtab);
	library.abi = library.binary->arch->abi;
	library.units = debug_units_new(library.binary, NULL,
					&(struct debug_search){ .root_fd = -1 }, true, true);
	library.info = debug_info_new(library.units, library.abi);
	return library;
}

static void release(struct library *library)
{
	debug_info_free(library->info);
	debug_units_free(library->units);
	symtab_free(library->symtab);
	binary_free(library->binary);
}

static void place_all(const struct abi *abi, const struct signature *signature,
		      struct abi_place *places)
{
	struct abi_call call = { .is_variadic = signature->is_variadic };

	abi->place_result(&call, &signature->result.abi, &(struct abi_place){ 0 });
	for (unsigned i = 0; i < signature->count; i++) {
		places[i] = (struct abi_place){ 0 };
		abi->place_argument(&call, &signature->parameters[i].type.abi, &places[i]);
	}
}

static bool is_in_register(const struct abi *abi, const struct abi_piece *piece, unsigned number)
{
	if (piece->read.source == VALUE_IN_REGISTER)
		return number == abi->dwarf_number(piece->read.number);
	if (piece->read.source != VALUE_IN_FLOAT_REGISTER)
		return false;
	if (abi->dwarf_first_float)
		return number == abi->dwarf_first_float + piece->read.number;
	return number == DWARF_ARM_S0 + piece->read.number * 2U + piece->skip / 4 ||
	       number == DWARF_ARM_D0 + (unsigned)piece->read.number;
}

static void compare_parameter(struct library *library, Dwarf_Die *function, Dwarf_Die *parameter,
			      uint64_t address, const struct abi_piece *piece)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *at, *base;
	size_t count;
	bool agrees;

	if (dwarf_getlocation_addr(dwarf_attr(parameter, DW_AT_location, &attribute), address, &at,
				   &count, 1) != 1)
		return;
	assert_int_equal(dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute),
					   &base, &count),
			 0);
	if (at->atom >= DW_OP_reg0 && at->atom <= DW_OP_reg31)
		agrees = is_in_register(library->abi, piece, at->atom - DW_OP_reg0);
	else if (at->atom == DW_OP_regx)
		agrees = is_in_register(library->abi, piece, at->number);
	/* Below the frame address lies a copy that the function made. */
	else if (at->atom == DW_OP_fbreg && base->atom == DW_OP_call_frame_cfa &&
		 (int64_t)at->number >= 0)
		agrees = piece->read.source == VALUE_ON_STACK &&
			 piece->read.offset == (int)at->number;
	else
		return;
	if (!agrees)
		fail_msg("%s of %s is elsewhere", dwarf_diename(parameter),
			 dwarf_diename(function));
	library->compared++;
}

static int compare_function(Dwarf_Die *function, void *context)
{
	struct library *library = context;
	struct abi_place places[MAX_VALUE_READS];
	struct signature signature;
	Dwarf_Addr address;
	unsigned index = 0;

	if (dwarf_lowpc(function, &address) ||
	    dwarf_hasattr_integrate(function, DW_AT_linkage_name))
		return DWARF_CB_OK;
	assert_true(debug_info_signature(library->info, address, false, &signature));
	place_all(library->abi, &signature, places);
	DIE_CHILDREN_FOREACH (child, function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		if (index == signature.count)
			fail_msg("%s has a parameter of unknown type", dwarf_diename(function));
		if (dwarf_diename(&child))
			compare_parameter(library, function, &child, address, places[index].pieces);
		index++;
	}
	return DWARF_CB_OK;
}

static void places_are_the_compilers(void **compiler)
{
	struct library library = build(*compiler, "signatures.cc");
	Dwarf *dwarf = dwarf_begin_elf(library.binary->elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit;
	Dwarf_Die die;

	assert_int_equal(dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, &die, NULL), 0);
	dwarf_getfuncs(&die, compare_function, &library, 0);
	assert_in_range(library.compared, 150, UINT_MAX);
	dwarf_end(dwarf);
	release(&library);
}

/* How many values a name gives. Each must be where DWARF has it. */
static unsigned compare_name(struct library *library, struct mangled_names *names,
			     const struct symbol *symbol)
{
	struct abi_place guessed[MAX_VALUE_READS], true_places[MAX_VALUE_READS];
	struct signature from_name, truth;

	if (strchr(symbol->name, '.') ||
	    !mangled_signature(names, symbol->name, symbol->address, &from_name) ||
	    !debug_info_signature(library->info, symbol->address, false, &truth))
		return 0;
	place_all(library->abi, &from_name, guessed);
	place_all(library->abi, &truth, true_places);
	for (unsigned i = 0; i < MIN(from_name.count, truth.count); i++) {
		char format = from_name.parameters[i].type.format;

		if ((format != truth.parameters[i].type.format && format != 'p') ||
		    memcmp(&guessed[i].pieces->read, &true_places[i].pieces->read,
			   sizeof(struct value_read)) != 0)
			fail_msg("value %u of %s is wrong", i + 1, symbol->name);
		library->compared++;
	}
	return from_name.count;
}

static void names_give_no_wrong_value(void **compiler)
{
	struct library library = build(*compiler, "many_methods.cc");
	struct mangled_names *names =
		mangled_names_new(library.abi, library.binary, library.symtab);
	g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(library.symtab))
		g_hash_table_insert(counts, (char *)symbol->name,
				    KEY(compare_name(&library, names, symbol)));
	assert_in_range(library.compared, 100, UINT_MAX);
	assert_int_equal(g_hash_table_lookup(counts, "_ZN4shop4cartC1El"), 2);
	assert_int_equal(g_hash_table_lookup(counts, "_ZN4shop4cart12without_thisEii"), 0);
	if (library.abi->code) {
		assert_int_equal(g_hash_table_lookup(counts, "_ZN4shop12in_namespaceEiPKc"), 2);
		assert_int_equal(g_hash_table_lookup(counts, "_ZN4shop4cart6memberEi"), 2);
		assert_int_equal(g_hash_table_lookup(counts, "_ZNK4shop4cart8constantEii"), 3);
		assert_int_equal(g_hash_table_lookup(counts, "_ZN4shop4cart13hidden_resultEl"), 2);
	}
	mangled_names_free(names);
	release(&library);
}

static void soft_floats_take_integer_registers(void **compiler)
{
	struct library library = build(*compiler, "soft_floats.c");
	struct value_query query = { .symbol = "after_double" };
	struct values *values;

	assert_null(values_new(&(struct filter_options){ .auto_args = true }, &values));
	struct module_values *module =
		module_values_new(values, library.binary, library.symtab, library.units);

	query.address = symtab_find_exported(library.symtab, query.symbol)->address;
	const struct value_set *reads = &module_values_find(module, &query)->arguments->reads;

	assert_int_equal(reads->count, 3);
	assert_int_equal(reads->reads[2].number, ARM_R0 + 2);
	module_values_free(module);
	values_free(values);
	release(&library);
}

#define WITH(test, compiler)                                    \
	{                                                       \
#test ": " compiler, test, NULL, NULL, compiler \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH(places_are_the_compilers, "x86_64-linux-gnu-g++ -O2"),
		WITH(places_are_the_compilers, "x86_64-linux-gnu-g++ -O2 -gdwarf-4"),
		WITH(places_are_the_compilers, "clang++ -O2"),
		WITH(places_are_the_compilers, "aarch64-linux-gnu-g++ -O2"),
		WITH(places_are_the_compilers, "arm-linux-gnueabihf-g++ -O2 -marm"),
		WITH(names_give_no_wrong_value,
		     "x86_64-linux-gnu-g++ -O1 -fno-inline -fno-var-tracking"),
		WITH(names_give_no_wrong_value, "aarch64-linux-gnu-g++ -O0"),
		WITH(soft_floats_take_integer_registers,
		     "arm-linux-gnueabihf-gcc -O2 -marm -mfloat-abi=softfp"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
