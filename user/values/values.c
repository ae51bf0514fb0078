#include "user/values/values.h"

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/binary/rust_name.h"
#include "user/filter/selector.h"
#include "user/values/constants.h"
#include "user/values/debug_info.h"
#include "user/values/libc.h"
#include "user/values/list_store.h"
#include "user/values/mangled.h"
#include "user/values/spec.h"

enum side {
	ARGUMENTS,
	RESULT,
	SIDE_COUNT
};

/* What one pattern asks for, or all that match a function. */
struct request {
	bool automatic[SIDE_COUNT];
	GArray *specs; /* struct given_spec */
};

struct values {
	struct selector *selector;
	GHashTable *requests; /* by struct pattern_status */
	bool automatic;
	bool wants_results;
	bool records_none; /* --no-args, which leaves those of conditions */
	GStringChunk *strings;
	struct list_store *lists;
};

struct module_values {
	struct values *values;
	const struct abi *abi;
	const struct binary *binary;
	const struct symtab *symtab;
	struct debug_units *units;
	/* Set by load() */
	struct debug_info *debug_info;
	struct mangled_names *mangled_names;
	bool has_clang_code;
};

static void request_free(void *pointer)
{
	struct request *request = pointer;

	g_array_unref(request->specs);
	g_free(request);
}

static struct error *add_request(struct values *values, const struct pattern_status *pattern)
{
	g_auto(GStrv) words = g_strsplit(pattern->values, ",", -1);
	struct request *request = g_new0(struct request, 1);

	request->specs = ARRAY_NEW(struct given_spec);
	g_hash_table_insert(values->requests, (void *)pattern, request);
	for (char **word = words; *word; word++) {
		struct given_spec spec;

		if (g_str_equal(*word, "auto-args")) {
			request->automatic[ARGUMENTS] = pattern->letter != 'R';
			request->automatic[RESULT] = pattern->letter != 'A';
			values->wants_results |= request->automatic[RESULT];
			continue;
		}
		TRY(given_spec_parse(*word, values->strings, &spec));
		if (pattern->letter == (spec.kind == SPEC_RESULT ? 'A' : 'R'))
			return error_hint(error_new("'%s' does not belong here", *word),
					  "give arguments with -A and retval with -R");
		values->wants_results |= spec.kind == SPEC_RESULT;
		given_spec_merge(request->specs, &spec);
	}
	if (request->specs->len > MAX_VALUE_READS)
		return error_hint(error_new("there are too many values"), "name at most %d",
				  MAX_VALUE_READS);
	return NULL;
}

struct error *values_new(const struct filter_options *options, struct values **out)
{
	AUTO(values) struct values *values = g_new0(struct values, 1);
	g_autoptr(GArray) specs = ARRAY_NEW(struct filter_spec);
	struct filter_options all = *options;
	const struct pattern_status *pattern;

	values->requests = table_new(request_free);
	values->strings = g_string_chunk_new(256);
	values->lists = list_store_new();
	values->automatic = values->wants_results = options->auto_args;
	if (options->specs)
		g_array_append_vals(specs, options->specs->data, options->specs->len);
	if (options->value_specs)
		g_array_append_vals(specs, options->value_specs->data, options->value_specs->len);
	all.specs = specs;
	TRY(selector_new(&all, &values->selector));
	for (size_t i = 0; (pattern = selector_pattern(values->selector, i)); i++) {
		struct error *err = pattern->values ? add_request(values, pattern) : NULL;

		if (err)
			return error_wrap(err, "-%c '%s'", pattern->letter, pattern->text);
	}
	bool wanted = values->automatic || g_hash_table_size(values->requests);

	values->records_none = options->no_args;
	values->wants_results &= !options->no_args;
	*out = (wanted && !options->no_args) ||
			       (selector_actions(values->selector) & ACTION_CONDITION)
		       ? TAKE(values)
		       : NULL;
	return NULL;
}

void values_free(struct values *values)
{
	if (!values)
		return;
	selector_free(values->selector);
	g_hash_table_unref(values->requests);
	g_string_chunk_free(values->strings);
	list_store_free(values->lists);
	g_free(values);
}

bool values_want_results(const struct values *values)
{
	return values && values->wants_results;
}

void values_report_unmatched(const struct values *values)
{
	const struct pattern_status *pattern;

	for (size_t i = 0;
	     values && !values->records_none && (pattern = selector_pattern(values->selector, i));
	     i++) {
		if (strchr("AR", pattern->letter) && !pattern->matched)
			warn_missing("-%c '%s' matched no traced function", pattern->letter,
				     pattern->text);
	}
}

struct module_values *module_values_new(struct values *values, const struct binary *binary,
					const struct symtab *symtab, struct debug_units *units)
{
	struct module_values *module = g_new0(struct module_values, 1);

	module->values = values;
	module->abi = binary->arch->abi;
	module->binary = binary;
	module->symtab = symtab;
	module->units = units;
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab))
		selector_learn(values->selector, &(struct candidate){ .symbol = symbol->name,
								      .module = binary->path });
	return module;
}

void module_values_free(struct module_values *module)
{
	if (!module)
		return;
	debug_info_free(module->debug_info);
	mangled_names_free(module->mangled_names);
	g_free(module);
}

static bool mentions_clang(Elf *elf)
{
	Elf_Data *data = elf_section_data(elf, ".comment");

	return data && data->d_buf && memmem(data->d_buf, data->d_size, "clang", strlen("clang"));
}

static void load(struct module_values *module)
{
	if (module->mangled_names)
		return;
	module->mangled_names = mangled_names_new(module->abi, module->binary, module->symtab);
	module->debug_info = debug_info_new(module->units, module->abi);
	module->has_clang_code = mentions_clang(module->binary->elf) ||
				 mentions_clang(debug_units_elf(module->units));
}

/*
 * A dot marks a compiler's copy of a function, which may take other arguments, or a Go function,
 * which takes them elsewhere. Rust's pairs of dots, and GCC's mere renamings, are harmless.
 */
static bool has_own_convention(const char *symbol)
{
	for (const char *dot = symbol; (dot = strpbrk(dot, ".@")) && *dot == '.'; dot++) {
		if (dot[1] == '.')
			dot++;
		else if (!g_ascii_isdigit(dot[1]) && !g_str_has_prefix(dot, ".lto_priv.") &&
			 !g_str_has_prefix(dot, ".localalias"))
			return true;
	}
	return false;
}

static bool is_c_library(const struct binary *binary)
{
	static const char *const prefixes[] = { "libc.so", "libc-",	 "libm.so",
						"libm-",   "libpthread", "ld-musl" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(binary->name, prefixes[i]))
			return true;
	}
	/* A program that is linked statically */
	return !binary->has_interpreter && !strstr(binary->name, ".so");
}

static void find_signature(struct module_values *module, const struct value_query *query,
			   struct signature *signature)
{
	struct module_values *owner = query->is_import ? query->defined_in : module;
	const struct symbol *symbol = owner ? symtab_find(owner->symtab, query->address) : NULL;
	bool is_mangled = g_str_has_prefix(query->symbol, "_Z");

	/* An IFUNC's symbol is that of its resolver. */
	if (symbol && (symbol->address != query->address || symbol->is_ifunc))
		symbol = NULL;
	bool is_local = symbol && symbol->binding == STB_LOCAL;
	bool may_be_libc = !owner || is_c_library(owner->binary);

	signature_clear(signature);
	if (has_own_convention(query->symbol)) {
		signature->arguments_changed = signature->result_changed = true;
		return;
	}
	owner = owner ?: module;
	load(owner);
	/* libc.c's table knows which char pointers are strings, and DWARF does not. */
	if (!is_mangled && may_be_libc && (query->is_import || !is_local) &&
	    libc_signature(query->symbol, module->abi, signature))
		return;
	if (symbol && debug_info_signature(owner->debug_info, query->address, is_local, signature))
		return;
	/* clang changes the signature of a local function without changing its name. */
	if (is_mangled && !(is_local && owner->has_clang_code) &&
	    mangled_signature(owner->mangled_names, query->symbol, symbol ? query->address : 0,
			      signature)) {
		/* clang passes no unused argument to a global function of the same file. */
		if (owner == module && owner->has_clang_code && symbol &&
		    symbol->binding == STB_GLOBAL)
			mangled_keep_used(owner->mangled_names, query->address, signature);
		return;
	}
	signature_clear(signature);
	if (g_str_equal(query->symbol, "main"))
		libc_signature("main", module->abi, signature);
}

/* Says why -a knows little or nothing of a function that the file defines. */
static void explain_signature(struct module_values *module, const struct value_query *query)
{
	const char *file = module->binary->name;
	g_autofree char *in_rust = rust_name(query->symbol, true);
	Dwarf_Die *function;

	if (in_rust || (has_own_convention(query->symbol) &&
			elf_has_section(module->binary->elf, ".go.buildinfo"))) {
		warn_missing(
			"the %s functions of %s have no fixed calling convention, so their values are not found automatically; name registers, as in -A FUNC@arg1%%REGISTER",
			in_rust ? "Rust" : "Go", file);
		return;
	}
	const struct debug_unit *unit = debug_units_find(module->units, query->address, &function);

	debug_units_expect(module->units, "most of its functions have no values");
	if (unit && unit->lacks_types)
		warn_missing(
			"%s has debug information without types, so functions lack values; build it with -g, not -g1 or -gline-tables-only",
			file);
}

static bool has_soft_floats(const struct module_values *module)
{
	GElf_Ehdr header;

	return gelf_getehdr(module->binary->elf, &header) &&
	       (header.e_flags & module->abi->soft_float_flag);
}

static const struct value_list *automatic_list(const struct module_values *module, enum side side,
					       const struct signature *signature)
{
	struct list_store *lists = module->values->lists;
	struct abi_call call = { .is_variadic = signature->is_variadic || has_soft_floats(module) };
	struct abi_place place = { 0 };

	list_begin(lists, module->abi, side == RESULT);
	module->abi->place_result(&call, &signature->result.abi, &place);
	if (side == RESULT && place.count && signature->result.format != FORMAT_UNKNOWN &&
	    !signature->result_changed)
		list_add(lists, &signature->result, &place, 0);
	for (unsigned i = 0; side == ARGUMENTS && i < signature->count; i++) {
		const struct parameter *parameter = &signature->parameters[i];

		place = (struct abi_place){ 0 };
		module->abi->place_argument(&call, &parameter->type.abi, &place);
		if (parameter->is_lost)
			place.count = 0;
		list_add(lists, &parameter->type, &place, 0);
	}
	return list_end(lists);
}

/* An enum that neither DWARF nor the C library's table defines is shown as a number. */
static void define_enum(struct module_values *module, const char *name, struct value_type *type)
{
	load(module);
	const struct value_type *defined = debug_info_enum(module->debug_info, name);

	if (defined) {
		*type = *defined;
		return;
	}
	const struct named_constants *constants = constants_by_name(name);

	type->format = constants ? 'e' : 'i';
	type->is_signed = true;
	if (constants) {
		type->name = constants->name;
		type->definition = constants->definition;
	}
}

static const struct value_list *given_list(struct module_values *module, enum side side,
					   const GArray *specs, bool is_changed)
{
	struct list_store *lists = module->values->lists;

	list_begin(lists, module->abi, side == RESULT);
	ARRAY_FOREACH (const struct given_spec, spec, specs) {
		struct value_type type = given_spec_type(spec, module->abi);
		struct abi_place place;

		if ((spec->kind == SPEC_RESULT) != (side == RESULT))
			continue;
		if (spec->enum_name)
			define_enum(module, spec->enum_name, &type);
		given_spec_place(spec, specs, module->abi, &place);
		if (is_changed && !spec->register_name && !spec->stack_slot)
			place.count = 0;
		list_add(lists, &type, &place, spec->index);
	}
	return list_end(lists);
}

/* Finds argN, which does not count floats. Returns false if the signature does not have it. */
static bool find_parameter(const struct module_values *module, const struct signature *signature,
			   unsigned number, struct value_type *type, struct abi_place *place)
{
	struct abi_call call = { .is_variadic = signature->is_variadic || has_soft_floats(module) };

	module->abi->place_result(&call, &signature->result.abi, &(struct abi_place){ 0 });
	for (unsigned i = 0; i < signature->count; i++) {
		const struct value_type *own = &signature->parameters[i].type;

		*place = (struct abi_place){ 0 };
		module->abi->place_argument(&call, &own->abi, place);
		if (own->format == 'f' || --number)
			continue;
		bool is_integer =
			own->format == 's' || integer_type_of(own->format, own->abi.size).size;

		*type = scalar_type(own->is_signed ? 'i' : 'u',
				    is_integer ? own->abi.size : module->abi->word_size);
		if (!is_integer || place->by_reference || signature->parameters[i].is_lost)
			*place = (struct abi_place){ 0 };
		return true;
	}
	return false;
}

static const struct given_spec *find_spec(const GArray *specs, unsigned number)
{
	ARRAY_FOREACH (const struct given_spec, spec, specs) {
		if (spec->kind == SPEC_INTEGER && spec->index == number)
			return spec;
	}
	return NULL;
}

/* A condition tests what an -A shows. The signature then only adds a size that the spec lacks. */
static void add_tested(const struct module_values *module, const struct signature *signature,
		       const GArray *specs, unsigned number)
{
	const struct given_spec *given = find_spec(specs, number);
	struct given_spec spec =
		given ? *given
		      : (struct given_spec){ .kind = SPEC_INTEGER, .index = number, .format = 'd' };
	struct abi_place place, declared_place;
	struct value_type type, declared;

	if (strchr("sS", spec.format))
		spec.format = 'p';
	type = given_spec_type(&spec, module->abi);
	if (spec.format == 'e')
		type.format = 'i';
	given_spec_place(&spec, specs, module->abi, &place);
	if (signature->arguments_changed && !spec.register_name && !spec.stack_slot)
		place.count = 0;
	if (find_parameter(module, signature, number, &declared, &declared_place) &&
	    (!given || (!spec.bits && declared_place.count &&
			memcmp(&place.pieces[0].read, &declared_place.pieces[0].read,
			       sizeof(struct value_read)) == 0)))
		list_add(module->values->lists, &declared, &declared_place, number);
	else
		list_add(module->values->lists, &type, &place, number);
}

static const struct value_list *tested_list(const struct module_values *module,
					    const struct signature *signature, const GArray *specs,
					    unsigned tested)
{
	list_begin(module->values->lists, module->abi, false);
	for (unsigned number = 1; tested; number++, tested >>= 1) {
		if (tested & 1)
			add_tested(module, signature, specs, number);
	}
	return list_end(module->values->lists);
}

static void gather_requests(const struct module_values *module, const struct value_query *query,
			    struct request *all)
{
	struct values *values = module->values;
	g_autoptr(GPtrArray) patterns = g_ptr_array_new();
	struct candidate candidate = { .symbol = query->symbol,
				       .module = module->binary->path,
				       .is_import = query->is_import };
	const char *dot = strchr(query->symbol, '.');
	g_autofree char *original = dot ? g_strndup(query->symbol, dot - query->symbol) : NULL;

	selector_match_values(values->selector, &candidate, patterns);
	if (query->is_import && query->defined_in) {
		struct candidate definition = { .symbol = query->symbol,
						.module = query->defined_in->binary->path,
						.only_if_named = true };

		selector_match_values(values->selector, &definition, patterns);
	}
	/* The plain name selects a compiler's copies too. */
	candidate.symbol = original;
	if (original && g_ascii_isdigit(strrchr(dot, '.')[1]))
		selector_match_values(values->selector, &candidate, patterns);
	POINTERS_FOREACH (const struct pattern_status, pattern, patterns) {
		const struct request *request = g_hash_table_lookup(values->requests, pattern);

		all->automatic[ARGUMENTS] |= request->automatic[ARGUMENTS];
		all->automatic[RESULT] |= request->automatic[RESULT];
		ARRAY_FOREACH (struct given_spec, spec, request->specs) {
			spec->from_plain_name = pattern->is_name;
			given_spec_merge(all->specs, spec);
		}
	}
}

const struct function_values *module_values_find(struct module_values *module,
						 const struct value_query *query)
{
	struct values *values = module->values;
	g_autoptr(GArray) specs = ARRAY_NEW(struct given_spec);
	struct request request = { { values->automatic, values->automatic }, specs };
	const struct value_list *lists[SIDE_COUNT] = { NULL };
	struct signature signature;
	bool is_automatic = false;

	if (g_hash_table_size(values->requests))
		gather_requests(module, query, &request);
	if (!specs->len && !request.automatic[ARGUMENTS] && !request.automatic[RESULT] &&
	    !query->tested)
		return NULL;
	find_signature(module, query, &signature);
	for (enum side side = ARGUMENTS; side < SIDE_COUNT && !values->records_none; side++) {
		lists[side] = given_list(module, side, specs,
					 side == RESULT ? signature.result_changed
							: signature.arguments_changed);
		if (lists[side] || !request.automatic[side])
			continue;
		lists[side] = automatic_list(module, side, &signature);
		is_automatic = true;
	}
	if (is_automatic && !query->is_import)
		explain_signature(module, query);
	return list_pair(values->lists, lists[ARGUMENTS], lists[RESULT],
			 tested_list(module, &signature, specs, query->tested));
}
