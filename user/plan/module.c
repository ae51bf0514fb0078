#include "user/plan/module.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/binary/code.h"
#include "user/binary/debug/source_lines.h"
#include "user/plan/body.h"
#include "user/plan/ifuncs.h"
#include "user/plan/leaves.h"
#include "user/plan/thunks.h"

#define START_CODE_BYTES 80
#define LARGE_CODE_BYTES (2 << 20)

static const char *const runtime_libraries[] = {
	"ld-*.so*",	  "libc.so*",	   "libc-2.*",	      "libc.musl-*",   "libm.so*",
	"libm-2.*",	  "libmvec.so*",   "libpthread[.-]*", "libdl[.-]*",    "librt[.-]*",
	"libresolv[.-]*", "libutil[.-]*",  "libnss_*",	      "libgcc_s[.-]*", "libstdc++.so*",
	"libc++.so*",	  "libc++abi.so*", "libunwind.so*",   "libatomic.so*", NULL,
};

static const char *const stack_switchers[] = {
	"swapcontext",	  "setcontext", "__swapcontext", "__setcontext", "jump_fcontext",
	"ontop_fcontext", NULL,
};

const char *skip_reason_text(enum skip_reason skip_reason)
{
	static const char *const texts[SKIP_COUNT] = {
		[SKIP_RUNTIME] = "in the language's runtime; --nest-libcall follows it",
		[SKIP_KERNEL] = "the vDSO, which takes no probes",
		[SKIP_BUILTIN] = "a V8 builtin, which V8 may copy with the probe in it",
		[SKIP_GENERATED] = "code that no file holds",
		[SKIP_NO_FRAME_INFO] = "no call frame information, so its bytes may be data",
		[SKIP_UNSURE] = "its bytes do not decode as plain code",
		[SKIP_THUMB] = "Thumb code, which a probe would corrupt",
	};

	return texts[skip_reason];
}

static bool is_runtime_library(const char *name)
{
	for (const char *const *pattern = runtime_libraries; *pattern; pattern++) {
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	}
	return false;
}

static void function_free(void *pointer)
{
	struct function *function = pointer;

	body_free(function->body);
	g_free(function);
}

static struct module *allocate(const struct module_options *options)
{
	struct module *module = g_new0(struct module, 1);

	module->options = options;
	module->symtab = symtab_new();
	module->functions = table_new(function_free);
	module->piece_owners = table_new(NULL);
	module->names = g_string_chunk_new(4096);
	module->probes_by_address = table_new(NULL);
	module->probes = g_ptr_array_new();
	return module;
}

/* In a program at a fixed address, AArch64's start-up code has a jump of its own for main. */
static uint64_t past_start_code(struct module *module, uint64_t address)
{
	uint64_t entry = module->binary->entry;
	struct code_reader reader = { module->binary, module->symtab, module->decoder, address,
				      entry + START_CODE_BYTES };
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
	struct code_reader reader = { binary, module->symtab, module->decoder, binary->entry,
				      binary->entry + START_CODE_BYTES };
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

static void learn_from_symbols(struct module *module)
{
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (module->is_program && g_str_equal(symbol->name, "main"))
			module->main = symbol->address;
		module->has_v8 =
			module->has_v8 || g_str_has_prefix(symbol->name, "_ZN2v88internal");
	}
	if (module->is_program && !module->main && !module->is_go)
		module->main = find_main_from_entry(module);
}

struct module *module_new(const struct module_options *options, struct binary *binary, int root_fd,
			  bool is_program)
{
	struct module *module = allocate(options);
	struct debug_search search = { root_fd, options->symbol_directory };
	GElf_Shdr header;

	module->binary = binary;
	module->decoder = binary->arch->decoder_new();
	module->is_program = is_program;
	module->is_runtime = is_runtime_library(binary->name);
	module->is_go = elf_find_section(binary->elf, ".go.buildinfo", &header) ||
			elf_find_section(binary->elf, ".gopclntab", &header);
	bool looked_into = !module->is_runtime || options->nest_libcall ||
			   selector_names_module(options->selector, binary->path);

	bool is_stripped = !symtab_add_elf(module->symtab, binary, binary->elf);

	if (is_stripped && looked_into)
		module->debug_file = debug_file_find(binary, &search, module->symtab);
	symtab_finish(module->symtab);
	learn_from_symbols(module);
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab))
		selector_learn(options->selector,
			       &(struct candidate){ .symbol = symbol->name,
						    .module = binary->path,
						    .only_if_named = module->is_runtime });
	if (options->values || options->source_lines)
		module->units = debug_units_new(binary, module->debug_file, &search, is_stripped,
						module->is_runtime);
	if (options->values)
		module->values =
			module_values_new(options->values, binary, module->symtab, module->units);
	return module;
}

static struct module *new_stand_in(const struct module_options *options, const char *name,
				   enum skip_reason skip_reason)
{
	struct module *module = allocate(options);
	struct function *function = g_new(struct function, 1);

	*function = (struct function){
		.module = module, .size = 1, .name = name, .type = 'T', .skip_reason = skip_reason
	};
	g_hash_table_insert(module->functions, KEY(0), function);
	return module;
}

struct module *module_new_anonymous(const struct module_options *options)
{
	struct module *module = new_stand_in(options, "[jit]", SKIP_GENERATED);

	module->vdso = new_stand_in(options, "[vdso]", SKIP_KERNEL);
	return module;
}

void module_free(struct module *module)
{
	if (module->vdso)
		module_free(module->vdso);
	ifuncs_free(module->ifuncs);
	g_hash_table_unref(module->functions);
	g_hash_table_unref(module->piece_owners);
	g_hash_table_unref(module->probes_by_address);
	g_ptr_array_unref(module->probes);
	g_string_chunk_free(module->names);
	module_values_free(module->values);
	debug_units_free(module->units);
	imports_free(module->imports);
	frames_free(module->frames);
	symtab_free(module->symtab);
	debug_file_free(module->debug_file);
	if (module->binary)
		module->binary->arch->decoder_free(module->decoder);
	binary_free(module->binary);
	g_free(module);
}

bool module_is_large(const struct module *module)
{
	return module->binary->code_size > LARGE_CODE_BYTES;
}

const char *module_path(const struct module *module)
{
	if (module->binary)
		return module->binary->path;
	return module->vdso ? "/[anonymous]" : "/[vdso]";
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

const char *module_source_file(struct module *module, uint64_t address, unsigned *line)
{
	return module->options->source_lines && module->units
		       ? source_lines_find(module->units, address, line)
		       : NULL;
}

/* Where the compiler's suffix for a copy of a function starts, as in NAME.isra.0, or NULL. */
static const char *clone_suffix(const char *name)
{
	static const char *const kinds[] = { ".isra.", ".part.", ".constprop.", ".lto_priv.",
					     ".llvm." };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
			if (g_str_has_prefix(dot, kinds[i]))
				return dot;
		}
	}
	return NULL;
}

static void match_name_at(struct module *module, const char *name, bool is_import,
			  const struct place *place, struct rule *rule)
{
	struct selector *selector = module->options->selector;
	const char *suffix = clone_suffix(name);
	/* As in uftrace, a -P without a module is about the program, so `-P .` leaves libraries
	 * alone. */
	bool needs_naming =
		module->is_runtime ||
		(!module->is_program && (is_import || (selector_actions(selector) & ACTION_PATCH)));
	struct candidate candidate = { name, module->binary->path, is_import, needs_naming };

	if (needs_naming && is_import) {
		/* -N and the triggers do apply to the calls that a library makes. */
		unsigned before = rule->actions & ACTION_FILTER;

		candidate.only_if_named = module->is_runtime && !module->options->nest_libcall;
		selector_match_at(selector, &candidate, NULL, place, rule);
		rule->actions = (rule->actions & ~ACTION_FILTER) | before;
		return;
	}
	selector_match_at(selector, &candidate, NULL, place, rule);
	if (suffix) {
		g_autofree char *original = g_strndup(name, suffix - name);

		candidate.symbol = original;
		selector_match_at(selector, &candidate, NULL, place, rule);
	}
}

static void match_name(struct module *module, const char *name, bool is_import, struct rule *rule)
{
	match_name_at(module, name, is_import, NULL, rule);
}

unsigned module_symbol_actions(struct module *module, const char *name, bool is_import)
{
	struct rule rule = { 0 };
	g_autofree char *target = is_import ? NULL : thunk_target_name(name);

	match_name(module, name, is_import, &rule);
	if (target)
		match_name(module, target, false, &rule);
	return rule.actions;
}

static void hide_if_unselected(struct function *function)
{
	const struct module_options *options = function->module->options;
	unsigned actions = function->rule.actions;
	bool asked_for = actions & (ACTION_FILTER | ACTION_PATCH);
	bool left_out = function->is_libcall ? options->filter->no_libcall
					     : (selector_actions(options->selector) & ACTION_PATCH);
	unsigned line;

	if ((actions & ACTION_UNPATCH) || (left_out && !asked_for))
		function->rule.actions |= ACTION_HIDE;
	if (selector_actions(options->selector) & ACTION_LOCATION)
		selector_match_location(
			options->selector,
			module_source_file(function->module, function->address, &line),
			&function->rule);
}

static struct function *add_function(struct module *module, uint64_t key, uint64_t address,
				     uint64_t size)
{
	struct function *function = g_new(struct function, 1);

	*function = (struct function){
		.module = module, .address = address, .size = size, .type = 't'
	};
	g_hash_table_insert(module->functions, KEY(key), function);
	return function;
}

struct function *module_import_function(struct module *module, const struct import *import)
{
	struct function *function = g_hash_table_lookup(module->functions, KEY(import->slot));

	if (function)
		return function;
	function = add_function(module, import->slot, import->stub ? import->stub : import->slot,
				module->binary->arch->stub_bytes);
	function->import = import;
	function->name = import->name;
	function->is_libcall = !import->defined_here;
	function->type = function->is_libcall ? 'P' : 'T';
	function->switches_stacks = g_strv_contains(stack_switchers, import->name);
	function->calls_back = name_calls_back(import->name);
	match_name(module, import->name, true, &function->rule);
	hide_if_unselected(function);
	return function;
}

void module_match_definition(struct function *import, struct module *definer)
{
	import->rule = (struct rule){ 0 };
	match_name(import->module, import->name, true, &import->rule);
	match_name(definer, import->name, false, &import->rule);
	hide_if_unselected(import);
}

/*
 * Go's runtime is to a Go program what the C library is to a C one. Its maps call the
 * functions that the compiler makes to hash and compare each type.
 */
static bool is_go_runtime(const char *name)
{
	return g_str_has_prefix(name, "runtime") || g_str_has_prefix(name, "internal/") ||
	       g_str_has_prefix(name, "type..") || g_str_has_prefix(name, "type:.") ||
	       !strchr(name, '.');
}

/* A version answers to its IFUNCs' names, and a clone such as NAME.avx2 to NAME. */
static void name_version(struct function *function)
{
	struct module *module = function->module;
	const GSList *ifuncs = module_ifuncs_of(module, function->address);
	const char *dot = ifuncs && function->name ? strchr(function->name, '.') : NULL;

	function->is_version = ifuncs;
	if (dot) {
		g_autofree char *original = g_strndup(function->name, dot - function->name);

		match_name(module, original, false, &function->rule);
	}
	for (; ifuncs; ifuncs = ifuncs->next) {
		const char *name = ((const struct ifunc *)ifuncs->data)->symbol->name;
		unsigned before = function->rule.actions;

		match_name(module, name, false, &function->rule);
		if (!function->name || (!before && function->rule.actions))
			function->name = name;
	}
}

static void name_function(struct function *function, const struct symbol *best)
{
	struct module *module = function->module;
	struct place place = { .module = module->binary->name,
			       .offset = function->address - module->binary->base };

	if (selector_needs_source_lines(module->options->selector))
		place.source_file =
			module_source_file(module, function->address, &place.source_line);
	for (const struct symbol *alias = best; alias;
	     alias = symtab_next_alias(module->symtab, alias)) {
		unsigned before = function->rule.actions;

		/* An IFUNC's symbol is at its resolver, which is not the function that callers
		 * mean. */
		if (!alias->is_ifunc)
			match_name_at(module, alias->name, false, &place, &function->rule);
		/* An alias that a pattern asks for is the name the user expects to read. */
		if (alias == best || (!before && function->rule.actions)) {
			function->name = alias->name;
			function->type = alias->binding == STB_LOCAL  ? 't'
					 : alias->binding == STB_WEAK ? 'w'
								      : 'T';
		}
	}
	name_version(function);
	if (function->name)
		return;
	g_autofree char *made_up =
		function->address == module->main
			? g_strdup("main")
			: g_strdup_printf("%s+0x%" PRIx64, module->binary->name, function->address);

	function->name = g_string_chunk_insert(module->names, made_up);
	match_name(module, function->name, false, &function->rule);
}

static enum skip_reason skip_reason_of(const struct code_range *range)
{
	if (!range)
		return SKIP_NO_FRAME_INFO;
	if (range->is_signal_return)
		return SKIP_UNSURE;
	return range->is_thumb ? SKIP_THUMB : SKIP_NONE;
}

static void classify(struct function *function, const struct code_range *range)
{
	const struct module *module = function->module;

	function->is_libcall =
		module->is_runtime || (module->is_go && is_go_runtime(function->name));
	function->is_split_part = strstr(function->name, ".part.");
	function->switches_stacks = g_strv_contains(stack_switchers, function->name);
	function->calls_back = function->is_libcall && name_calls_back(function->name);
	if (function->is_libcall)
		function->type = 'P';
	bool is_leaf = function->is_libcall && !module->options->nest_libcall &&
		       !(function->rule.actions & (ACTION_FILTER | ACTION_PATCH));

	if (module->has_v8 && (!range || g_str_has_prefix(function->name, "Builtins_")))
		function->skip_reason = SKIP_BUILTIN;
	else
		function->skip_reason = skip_reason_of(range);
	/* A 32-bit Arm C library is all Thumb, which is no gap in a leaf. */
	if (is_leaf && (!function->skip_reason || module->binary->arch->has_thumb))
		function->skip_reason = SKIP_RUNTIME;
	hide_if_unselected(function);
}

static void identify_copy(struct function *function)
{
	const struct symbol *symbol = thunk_copied_function(function);
	struct function *original =
		symbol ? module_function_at(function->module, symbol->address) : function;

	/* A pattern may ask for the thunk alone. */
	if (original == function ||
	    ((function->rule.actions & ~ACTION_HIDE) && !(original->rule.actions & ~ACTION_HIDE)))
		return;
	function->original = original;
	function->name = original->name;
	function->rule = original->rule;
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
	function = add_function(module, start, start,
				symbol && symbol->size ? symbol->size
				: range		       ? range->start + range->size - start
						       : 1);
	name_function(function, symbol);
	classify(function, range);
	identify_copy(function);
	return function;
}
