#include "user/code/module.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"

#define START_CODE_BYTES 80
#define LARGE_CODE_BYTES (2 << 20)

static const struct runtime_ops no_runtime;

static const char *const standard_libraries[] = {
	"ld-*.so*",	  "libc.so*",	   "libc-2.*",	      "libc.musl-*",   "libm.so*",
	"libm-2.*",	  "libmvec.so*",   "libpthread[.-]*", "libdl[.-]*",    "librt[.-]*",
	"libresolv[.-]*", "libutil[.-]*",  "libnss_*",	      "libgcc_s[.-]*", "libstdc++.so*",
	"libc++.so*",	  "libc++abi.so*", "libunwind.so*",   "libatomic.so*", NULL,
};

static bool is_standard_library(const char *name)
{
	for (const char *const *pattern = standard_libraries; *pattern; pattern++) {
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	}
	return false;
}

static struct module *allocate(const char *path)
{
	struct module *module = g_new0(struct module, 1);

	module->path = path;
	module->root_fd = -1;
	module->symtab = symtab_new();
	module->runtime = &no_runtime;
	module->functions = table_new(g_free);
	module->piece_owners = table_new(NULL);
	module->names = g_string_chunk_new(4096);
	return module;
}

static struct function *add_function(struct module *module, uint64_t key, struct function function)
{
	struct function *added = g_memdup2(&function, sizeof(function));

	added->module = module;
	g_hash_table_insert(module->functions, KEY(key), added);
	return added;
}

struct module *module_new(const struct module_options *options, struct binary *binary, int root_fd,
			  bool is_program)
{
	struct module *module = allocate(binary->path);

	module->options = options;
	module->binary = binary;
	module->root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	module->is_program = is_program;
	module->is_stdlib = is_standard_library(binary->name);
	return module;
}

struct module *module_new_stand_in(const char *path, const char *function_name)
{
	struct module *module = allocate(path);

	if (function_name)
		module_add_stand_in(module, 0, 1, function_name);
	return module;
}

struct function *module_add_stand_in(struct module *module, uint64_t address, uint64_t size,
				     const char *name)
{
	module->stand_in_bytes = MAX(module->stand_in_bytes, address + size);
	return add_function(
		module, address,
		(struct function){ .address = address,
				   .size = size,
				   .name = g_string_chunk_insert(module->names, name) });
}

void module_free(struct module *module)
{
	if (!module)
		return;
	ifuncs_free(module->ifuncs);
	g_hash_table_unref(module->functions);
	g_hash_table_unref(module->piece_owners);
	g_string_chunk_free(module->names);
	debug_units_free(module->units);
	imports_free(module->imports);
	frames_free(module->frames);
	symtab_free(module->variables);
	symtab_free(module->symtab);
	debug_file_free(module->debug_file);
	if (module->decoder)
		module->binary->arch->decoder_free(module->decoder);
	binary_free(module->binary);
	fd_cleanup(&module->root_fd);
	g_free(module);
}

/* In a program at a fixed address, AArch64's start-up code has a jump of its own for main. */
static uint64_t past_start_code(struct module *module, uint64_t address)
{
	uint64_t entry = module->binary->entry;
	struct code_reader reader = module_reader(module, address, entry + START_CODE_BYTES);
	struct instruction instruction;

	if (address <= entry || !module->binary->arch->follow_veneer ||
	    frames_range_at(module_frames(module), address) !=
		    frames_range_at(module->frames, entry))
		return address;
	while (reader.next < reader.end && code_read(&reader, &instruction)) {
		if (instruction.kind == INSTRUCTION_JUMP)
			return instruction.target;
	}
	return address;
}

/* The start-up code hands main to the C library: it is the last address taken before that call. */
static uint64_t find_main_from_entry(struct module *module)
{
	const struct binary *binary = module->binary;
	struct code_reader reader =
		module_reader(module, binary->entry, binary->entry + START_CODE_BYTES);
	struct instruction instruction;
	uint64_t taken = 0;

	while (reader.next < reader.end && code_read(&reader, &instruction)) {
		if (instruction.kind == INSTRUCTION_CALL)
			return binary_is_code(binary, taken) ? past_start_code(module, taken) : 0;
		if (binary_is_code(binary, instruction.reference))
			taken = instruction.reference;
		else if (instruction.reference)
			taken = binary_pointer_at(binary, instruction.reference);
	}
	return 0;
}

static uint64_t find_main(struct module *module)
{
	uint64_t main = 0;

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (g_str_equal(symbol->name, "main"))
			main = symbol->address;
	}
	return main || module->runtime->has_own_start ? main : find_main_from_entry(module);
}

void module_load(struct module *module)
{
	if (module->decoder)
		return;
	const struct module_options *options = module->options;
	const struct binary *binary = module->binary;
	struct debug_search search = { module->root_fd, .directory = options->symbol_directory };
	bool is_stripped = !symtab_add_elf(module->symtab, binary, binary->elf);

	module->decoder = binary->arch->decoder_new();
	if (is_stripped && (!module->is_stdlib || options->names_stdlib ||
			    selector_names_module(options->selector, binary->path)))
		module->debug_file = debug_file_find(binary, &search, module->symtab);
	for (const struct runtime_ops *const *runtime = options->runtimes; *runtime; runtime++) {
		if (is_stripped && !module->debug_file && (*runtime)->add_symbols)
			(*runtime)->add_symbols(module->symtab, binary);
	}
	symtab_finish(module->symtab);
	for (const struct runtime_ops *const *runtime = options->runtimes; *runtime; runtime++) {
		if ((*runtime)->recognise(binary, module->symtab))
			module->runtime = *runtime;
	}
	if (module->runtime->find_goroutines)
		module->runtime->find_goroutines(binary, &module->goroutines);
	if (module->is_program)
		module->main = find_main(module);
	if (options->reads_dwarf)
		module->units = debug_units_new(binary, module->debug_file, &search, is_stripped,
						module->is_stdlib);
	if (module->is_stdlib)
		fd_cleanup(&module->root_fd);
}

bool module_is_large(const struct module *module)
{
	return module->binary->code_size > LARGE_CODE_BYTES;
}

bool module_runs_on_goroutines(struct module *module, uint64_t address)
{
	return module->goroutines.layout.id &&
	       go_table_frame_size(frames_go_table(module_frames(module)), address,
				   &(uint32_t){ 0 });
}

struct frames *module_frames(struct module *module)
{
	if (!module->frames)
		module->frames = frames_new(module->binary, module->symtab);
	return module->frames;
}

struct imports *module_imports(struct module *module)
{
	if (!module->imports)
		module->imports = imports_new(module->binary, module->symtab, module->decoder);
	return module->imports;
}

const struct symtab *module_variables(struct module *module)
{
	if (module->variables)
		return module->variables;
	module->variables = symtab_new();
	symtab_add_variables(module->variables, module->binary->elf);
	if (module->debug_file)
		symtab_add_variables(module->variables, module->debug_file->elf);
	symtab_finish(module->variables);
	return module->variables;
}

const struct ifuncs *module_ifuncs(struct module *module)
{
	if (module->ifuncs)
		return module->ifuncs;
	module->ifuncs = ifuncs_new(module->symtab);
	POINTERS_FOREACH (struct ifunc, ifunc, module->ifuncs->all)
		ifuncs_read_resolver(module->ifuncs, ifunc, module_reader(module, 0, 0),
				     module_frames(module));
	return module->ifuncs;
}

struct code_reader module_reader(const struct module *module, uint64_t start, uint64_t end)
{
	return (struct code_reader){ module->binary, module->symtab, module->decoder, start,
				     .end = end };
}

struct reference_search {
	struct module *module;
	GHashTable *addresses;
	GArray *found;
};

static void note_reference(void *context, uint64_t from, uint64_t to)
{
	const struct reference_search *search = context;

	if (g_hash_table_contains(search->addresses, KEY(to)) &&
	    frames_range_at(module_frames(search->module), from))
		g_array_append_val(search->found, from);
}

GArray *module_guess_references(struct module *module, GHashTable *addresses)
{
	struct reference_search search = { module, addresses, ARRAY_NEW(uint64_t) };
	const struct binary *binary = module->binary;

	ARRAY_FOREACH (const struct segment, segment, binary->segments) {
		if (g_hash_table_size(addresses) && segment->executable && segment->size)
			binary->arch->guess_references(
				binary_bytes(binary, segment->address, segment->size),
				segment->size, segment->address, note_reference, &search);
	}
	return search.found;
}

struct function *module_import_function(struct module *module, const struct import *import)
{
	return g_hash_table_lookup(module->functions, KEY(import->slot))
		       ?: add_function(module, import->slot,
				       (struct function){ .address = import->stub ?: import->slot,
							  .size = module->binary->arch->stub_bytes,
							  .name = import->name,
							  .import = import,
							  .is_libcall = !import->defined_here });
}

/* A function without a symbol takes the name of its IFUNC, or else one made from its address. */
static const char *name_of(const struct function *function, const GSList *ifuncs)
{
	struct module *module = function->module;

	if (function->symbol)
		return function->symbol->name;
	if (ifuncs)
		return ((const struct ifunc *)ifuncs->data)->symbol->name;
	if (function->address == module->main)
		return "main";
	g_autofree char *made_up =
		g_strdup_printf("%s+0x%" PRIx64, module->binary->name, function->address);

	return g_string_chunk_insert(module->names, made_up);
}

static void identify(struct function *function)
{
	struct module *module = function->module;
	const GSList *ifuncs = ifuncs_choosing(module_ifuncs(module), function->address);
	bool (*is_library_function)(const char *) = module->runtime->is_library_function;

	function->name = name_of(function, ifuncs);
	function->is_version = ifuncs;
	function->is_split_part = strstr(function->name, ".part.");
	function->is_libcall =
		module->is_stdlib || (is_library_function && is_library_function(function->name));
}

struct function *module_function_at(struct module *module, uint64_t address)
{
	address = module->binary ? binary_code_address(module->binary, address) : 0;
	struct function *function = g_hash_table_lookup(module->functions, KEY(address));

	if (function || !module->binary)
		return function;
	const struct import *import = imports_by_stub(module_imports(module), address);

	if (import)
		return module_import_function(module, import);
	const struct code_range *range = frames_range_at(module_frames(module), address);
	const struct symbol *symbol = symtab_find(module->symtab, address);

	if (!symbol && range) {
		/* Assembly often leaves a symbol's size out. */
		symbol = symtab_find(module->symtab, range->start);
		symbol = symbol && !symbol->size ? symbol : NULL;
	}
	const struct symbol *owner =
		symbol && symbol_is_cold(symbol) ? symtab_cold_owner(module->symtab, symbol) : NULL;

	if (owner) {
		symbol = symtab_find(module->symtab, owner->address);
		range = frames_range_at(module->frames, owner->address);
	}
	uint64_t start = symbol ? symbol->address : range ? range->start : address;

	function = g_hash_table_lookup(module->piece_owners, KEY(start));
	if (!function)
		function = g_hash_table_lookup(module->functions, KEY(start));
	if (function)
		return function;
	uint64_t size = symbol && symbol->size ? symbol->size
			: range		       ? range->start + range->size - start
					       : 1;

	function = add_function(
		module, start,
		(struct function){
			.address = start, .size = size, .symbol = symbol, .range = range });
	identify(function);
	return function;
}

void module_claim_piece(struct function *function, uint64_t start)
{
	g_hash_table_insert(function->module->piece_owners, KEY(start), function);
}
