#include "user/values/mangled.h"

#include "user/base/containers.h"
#include "user/binary/mangled_tree.h"
#include "user/values/evidence.h"

/* libiberty's parser recurses once for each character at worst. */
#define MAX_SYMBOL_LENGTH 4096
#define MAX_SCOPE_LENGTH 256
#define MAX_TYPE_STEPS 16
#define UNBOUNDED_REGISTERS 100
#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

enum answer {
	NO,
	PERHAPS,
	YES
};

struct mangled_names {
	const struct abi *abi;
	const struct symtab *symtab;
	struct evidence *evidence;
	GHashTable *namespaces; /* as mangled: "2v88internal"; NULL until needed */
	GHashTable *spellings;	/* of built-in types and operators, by libiberty's tables */
};

/* A function's name, taken apart. */
struct declaration {
	component *scope; /* NULL in the global namespace */
	component *name;
	component *template_arguments;
	component *result; /* only a template's name has it */
	component *parameters;
	bool is_member; /* by its qualifiers, or since it has a thunk */
};

struct mangled_names *mangled_names_new(const struct abi *abi, const struct binary *binary,
					const struct symtab *symtab)
{
	struct mangled_names *names = g_new0(struct mangled_names, 1);

	names->abi = abi;
	names->symtab = symtab;
	names->evidence = evidence_new(abi, binary, symtab);
	names->spellings = table_new(free);
	return names;
}

void mangled_names_free(struct mangled_names *names)
{
	if (!names)
		return;
	evidence_free(names->evidence);
	g_clear_pointer(&names->namespaces, g_hash_table_unref);
	g_hash_table_unref(names->spellings);
	g_free(names);
}

static const char *spelling(struct mangled_names *names, component *node, const void *key)
{
	char *text = g_hash_table_lookup(names->spellings, key);
	size_t allocated;

	if (!text) {
		text = cplus_demangle_print(DMGL_NO_OPTS, node, 16, &allocated);
		g_hash_table_insert(names->spellings, (void *)key, text);
	}
	return text ?: "";
}

static bool is_named(const component *node, const char *name)
{
	return IS(node, NAME) && (size_t)node->u.s_name.len == strlen(name) &&
	       memcmp(node->u.s_name.s, name, strlen(name)) == 0;
}

/* The components are in `*memory`. */
static bool parse(const char *symbol, void **memory, struct declaration *out)
{
	component *node = strlen(symbol) > MAX_SYMBOL_LENGTH
				  ? NULL
				  : cplus_demangle_v3_components(symbol, DMGL_PARAMS, memory);

	*out = (struct declaration){ 0 };
	for (; is_thunk(node) || IS(node, CLONE); node = LEFT(node))
		out->is_member |= !IS(node, CLONE);
	if (!IS(node, TYPED_NAME) || !IS(RIGHT(node), FUNCTION_TYPE))
		return false;
	out->result = LEFT(RIGHT(node));
	out->parameters = RIGHT(RIGHT(node));
	for (node = LEFT(node); node;) {
		out->is_member |= qualifies_this(node);
		if (IS(node, TEMPLATE))
			out->template_arguments = RIGHT(node);
		if (IS(node, QUAL_NAME) || IS(node, LOCAL_NAME)) {
			out->scope = LEFT(node);
			node = RIGHT(node);
		} else if (qualifies_this(node) || IS(node, TEMPLATE) || IS(node, TAGGED_NAME)) {
			node = LEFT(node);
		} else {
			break;
		}
	}
	out->name = node;
	return node;
}

static bool has_two_parameters(const char *symbol)
{
	g_autofree void *memory = NULL;
	struct declaration declaration;

	return parse(symbol, &memory, &declaration) && IS(declaration.parameters, ARGLIST) &&
	       IS(RIGHT(declaration.parameters), ARGLIST);
}

/* Only a namespace holds an anonymous namespace, a static function or a binary operator<<. */
static void learn_namespaces(GHashTable *namespaces, const char *symbol)
{
	size_t ends[8], count = 0;

	if (!g_str_has_prefix(symbol, "_ZN"))
		return;
	const char *start = symbol + strlen("_ZN"), *rest = start;

	while (g_ascii_isdigit(*rest) && !g_str_has_prefix(rest, "12_GLOBAL__N_") &&
	       count < G_N_ELEMENTS(ends)) {
		size_t length = strtoul(rest, (char **)&rest, 10);

		rest += strnlen(rest, length);
		ends[count++] = rest - start;
	}
	if (!g_str_has_prefix(rest, "12_GLOBAL__N_") && *rest != 'L' &&
	    !((g_str_has_prefix(rest, "lsE") || g_str_has_prefix(rest, "eqE")) &&
	      has_two_parameters(symbol)))
		return;
	while (count)
		g_hash_table_add(namespaces, g_strndup(start, ends[--count]));
}

static bool spell_scope(const component *node, GString *text)
{
	if (IS(node, QUAL_NAME))
		return spell_scope(LEFT(node), text) && spell_scope(RIGHT(node), text);
	if (!IS(node, NAME) || text->len > MAX_SCOPE_LENGTH)
		return false;
	g_string_append_printf(text, "%d%.*s", node->u.s_name.len, node->u.s_name.len,
			       node->u.s_name.s);
	return true;
}

static bool is_namespace(struct mangled_names *names, const component *scope)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!scope || is_named(scope, "std") ||
	    is_named(IS(scope, QUAL_NAME) ? RIGHT(scope) : scope, ANONYMOUS_NAMESPACE))
		return true;
	if (!names->namespaces) {
		names->namespaces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(names->symtab))
			learn_namespaces(names->namespaces, symbol->name);
	}
	return spell_scope(scope, text) && g_hash_table_contains(names->namespaces, text->str);
}

/* Past qualifiers and template parameters. */
static component *bare_type(const struct declaration *declaration, component *node)
{
	for (unsigned step = 0; step < MAX_TYPE_STEPS; step++) {
		if (IS(node, TEMPLATE_PARAM))
			node = template_argument(declaration->template_arguments,
						 node->u.s_number.number);
		else if (IS(node, CONST) || IS(node, VOLATILE) || IS(node, RESTRICT))
			node = LEFT(node);
		else
			return node;
	}
	return NULL;
}

static struct value_type builtin_type(struct mangled_names *names, component *node)
{
	/* A size of 0 is that of a word. */
	static const struct {
		const char *name;
		char format;
		uint8_t size;
	} builtins[] = {
		{ "int", 'i', 4 },	   { "unsigned int", 'u', 4 },
		{ "long", 'i', 0 },	   { "unsigned long", 'u', 0 },
		{ "bool", 'u', 1 },	   { "char", 'c', 1 },
		{ "double", 'f', 8 },	   { "float", 'f', 4 },
		{ "long long", 'i', 8 },   { "unsigned long long", 'u', 8 },
		{ "short", 'i', 2 },	   { "unsigned short", 'u', 2 },
		{ "signed char", 'i', 1 }, { "unsigned char", 'u', 1 },
		{ "wchar_t", 'i', 4 },	   { "char8_t", 'u', 1 },
		{ "char16_t", 'u', 2 },	   { "char32_t", 'u', 4 },
	};
	const char *name =
		IS(node, BUILTIN_TYPE) ? spelling(names, node, node->u.s_builtin.type) : "";

	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
		if (g_str_equal(name, builtins[i].name))
			return scalar_type(builtins[i].format,
					   builtins[i].size ?: names->abi->word_size);
	}
	if (g_str_equal(name, "long double"))
		return scalar_type('f', names->abi->long_double_size);
	return (struct value_type){ .format = g_str_equal(name, "void") ? FORMAT_VOID
									: FORMAT_UNKNOWN };
}

/* std::__cxx11::basic_string<char, ..., std::allocator<char>> */
static bool is_std_string(struct mangled_names *names, component *node)
{
	if (!IS(node, TEMPLATE) || !IS(LEFT(node), QUAL_NAME) ||
	    !is_named(RIGHT(LEFT(node)), "basic_string") || !IS(LEFT(LEFT(node)), QUAL_NAME) ||
	    !is_named(RIGHT(LEFT(LEFT(node))), "__cxx11"))
		return false;
	component *first = RIGHT(node), *last = first;

	while (IS(last, TEMPLATE_ARGLIST) && RIGHT(last))
		last = RIGHT(last);
	return IS(last, TEMPLATE_ARGLIST) && builtin_type(names, LEFT(first)).format == 'c' &&
	       IS(LEFT(last), TEMPLATE) && IS(LEFT(LEFT(last)), SUB_STD);
}

static struct value_type type_of(struct mangled_names *names, const struct declaration *declaration,
				 component *node)
{
	unsigned word = names->abi->word_size;

	node = bare_type(declaration, node);
	if (IS(node, POINTER))
		return scalar_type(
			builtin_type(names, bare_type(declaration, LEFT(node))).format == 'c' ? 's'
											      : 'p',
			word);
	if (IS(node, REFERENCE) || IS(node, RVALUE_REFERENCE))
		return scalar_type(
			is_std_string(names, bare_type(declaration, LEFT(node))) ? 'S' : 'p', word);
	return is_std_string(names, node) ? std_string_type() : builtin_type(names, node);
}

/* Adds the parameters up to the first unknown one. Returns the most registers that all can take. */
static unsigned add_parameters(struct mangled_names *names, const struct declaration *declaration,
			       struct signature *signature)
{
	unsigned registers = 0;

	for (component *list = declaration->parameters; IS(list, ARGLIST) && LEFT(list);
	     list = RIGHT(list)) {
		component *node = LEFT(list);
		struct value_type type = type_of(names, declaration, node);

		signature->is_variadic =
			IS(node, BUILTIN_TYPE) &&
			g_str_equal(spelling(names, node, node->u.s_builtin.type), "...");
		signature_add(signature, &type);
		/* An unknown class takes two, and on some CPUs one more to align them. */
		if (signature->is_variadic || IS(node, PACK_EXPANSION))
			registers += UNBOUNDED_REGISTERS;
		else if (type.format != 'f')
			registers += type.format == FORMAT_UNKNOWN ? 3 : 1;
	}
	return registers;
}

/*
 * Whether a constructor may take a hidden VTT argument. It does if the class has virtual bases.
 * Without those, its two forms are aliases of the same code.
 */
static bool may_take_table_of_bases(const struct mangled_names *names, const component *name,
				    uint64_t address)
{
	if (!IS(name, CTOR) || name->u.s_ctor.kind == gnu_v3_complete_object_ctor)
		return false;
	const struct symbol *best = symtab_find(names->symtab, address);
	const struct symbol *alias = best ? symtab_next_alias(names->symtab, best) : NULL;

	for (; alias; alias = symtab_next_alias(names->symtab, alias)) {
		if (is_gnu_v3_mangled_ctor(alias->name) != is_gnu_v3_mangled_ctor(best->name))
			return false;
	}
	return true;
}

/* Returns whether the function takes `this`. Sets `*result` if the name gives its type. */
static enum answer read_name(struct mangled_names *names, const struct declaration *declaration,
			     struct value_type *result)
{
	static const char *const always_members[] = { "operator=", "operator()", "operator[]",
						      "operator->", NULL };
	component *name = declaration->name;
	const char *symbol = IS(name, OPERATOR) ? spelling(names, name, name->u.s_operator.op) : "";

	if (IS(name, CTOR) || IS(name, DTOR)) {
		result->format = FORMAT_VOID;
		return YES;
	}
	if (g_str_has_prefix(symbol, "operator new")) {
		*result = scalar_type('p', names->abi->word_size);
		return NO;
	}
	if (g_str_has_prefix(symbol, "operator delete")) {
		result->format = FORMAT_VOID;
		return NO;
	}
	*result = type_of(names, declaration,
			  IS(name, CONVERSION) ? LEFT(name) : declaration->result);
	if (declaration->is_member || IS(name, CONVERSION) ||
	    g_strv_contains(always_members, symbol))
		return YES;
	return is_namespace(names, declaration->scope) ? NO : PERHAPS;
}

static void put_this_first(const struct abi *abi, struct signature *signature)
{
	signature->count = MIN(signature->count + 1, MAX_VALUE_READS);
	memmove(signature->parameters + 1, signature->parameters,
		(signature->count - 1) * sizeof(struct parameter));
	signature->parameters[0] = (struct parameter){ .type = scalar_type('p', abi->word_size) };
}

bool mangled_signature(struct mangled_names *names, const char *symbol, uint64_t address,
		       struct signature *signature)
{
	g_autofree void *memory = NULL;
	struct declaration declaration;
	struct evidence *evidence = address ? names->evidence : NULL;

	if (!parse(symbol, &memory, &declaration))
		return false;
	signature_clear(signature);
	enum answer has_this = read_name(names, &declaration, &signature->result);
	unsigned registers = add_parameters(names, &declaration, signature);
	bool may_hide_result =
		signature->result.format == FORMAT_UNKNOWN && names->abi->result_shifts;
	bool shifts = signature->result.abi.class == ABI_NONTRIVIAL && names->abi->result_shifts;

	/* `this` alone is not worth reading the code for. */
	if (!signature->count && (has_this != YES || may_hide_result))
		return true;
	if (may_hide_result && evidence_of_no_hidden_result(evidence, address))
		may_hide_result = false;
	/* Code that reads as many registers as it could possibly take settles both questions. */
	if ((may_hide_result || has_this == PERHAPS) &&
	    !evidence_takes_registers(evidence, address,
				      registers + (has_this != NO) + (may_hide_result || shifts))) {
		signature->count = 0;
		return true;
	}
	if (may_hide_result)
		signature->result.abi.class = ABI_NONTRIVIAL;
	if (may_take_table_of_bases(names, declaration.name, address))
		signature->count = 0;
	if (has_this != NO)
		put_this_first(names->abi, signature);
	return true;
}

void mangled_keep_used(struct mangled_names *names, uint64_t address, struct signature *signature)
{
	struct abi_call call = { .is_variadic = signature->is_variadic };

	names->abi->place_result(&call, &signature->result.abi, &(struct abi_place){ 0 });
	for (unsigned i = 0; i < signature->count; i++) {
		struct parameter *parameter = &signature->parameters[i];
		struct abi_place place = { 0 };

		names->abi->place_argument(&call, &parameter->type.abi, &place);
		parameter->is_lost =
			!place.count || place.pieces[0].read.source != VALUE_IN_REGISTER ||
			!evidence_reads_register(names->evidence, address, call.integers - 1);
	}
}
