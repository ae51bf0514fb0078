#include "user/binary/uftrace_name.h"

#include <glib.h>
#include <string.h>

#include "user/binary/mangled_tree.h"

#define RUST_HASH_LENGTH 17
#define MAX_NAME_PARTS 512

struct spelling {
	const char *usual;
	const char *simple;
};

/* A simple name, put together from libiberty's tree of a mangled one. */
struct simple_name {
	GString *text;
	size_t start;	  /* of the name, after a prefix such as "__vtable__" */
	size_t last_part; /* which a constructor repeats */
	unsigned parts;	  /* substitutions let a short symbol stand for a huge tree */
};

static void add_part(struct simple_name *name, const char *part)
{
	if (name->text->len > name->start)
		g_string_append(name->text, "::");
	name->last_part = name->text->len;
	g_string_append(name->text, part);
}

static bool is_rust_hash(const char *word)
{
	return *word == 'h' && strlen(word) == RUST_HASH_LENGTH &&
	       strspn(word + 1, "0123456789abcdef") == RUST_HASH_LENGTH - 1;
}

/* Rust's older scheme is C++'s, with a hash at the end and escapes such as $LT$ in identifiers. */
static char *unescape_rust(const char *word)
{
	g_autofree char *symbol =
		g_strdup_printf("_ZN%zu%s17h0123456789abcdefE", strlen(word), word);
	g_autofree char *plain = rust_demangle(symbol, DMGL_NO_OPTS);

	if (!plain)
		return g_strdup(word);
	GString *text = g_string_new(plain);

	/* uftrace keeps the dots, and the underscore that guards a leading escape. */
	g_string_replace(text, "::", "..", 0);
	return g_string_free(g_string_prepend(text, g_str_has_prefix(word, "_$") ? "_" : ""),
			     FALSE);
}

static void add_identifier(struct simple_name *name, const char *text, int length)
{
	g_autofree char *word = g_strndup(text, length);
	g_autofree char *unescaped = strchr(word, '$') ? unescape_rust(word) : NULL;

	if (g_str_equal(word, "(anonymous namespace)"))
		add_part(name, "_GLOBAL__N_1");
	else if (!is_rust_hash(word) && !g_str_equal(word, "string literal"))
		add_part(name, unescaped ? unescaped : word);
}

/* The standard names that the ABI abbreviates. */
static void add_standard_name(struct simple_name *name, const char *text, int length)
{
	static const struct spelling spellings[] = {
		{ "string", "basic_string<>" },	  { "basic_string<", "basic_string<>" },
		{ "istream", "basic_istream" },	  { "ostream", "basic_ostream" },
		{ "iostream", "basic_iostream" },
	};
	g_autofree char *whole = g_strndup(text, length);

	add_part(name, "std");
	if (!g_str_has_prefix(whole, "std::"))
		return;
	char *word = whole + strlen("std::");

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (g_str_has_prefix(word, spellings[i].usual)) {
			add_part(name, spellings[i].simple);
			return;
		}
	}
	word[strcspn(word, "<")] = '\0';
	add_part(name, word);
}

static void add_special_member(struct simple_name *name, const char *prefix)
{
	g_autofree char *part = g_strconcat(prefix, name->text->str + name->last_part, NULL);

	add_part(name, part);
}

static bool add_operator(struct simple_name *name, component *node)
{
	size_t allocated;
	g_autofree char *text = cplus_demangle_print(DMGL_NO_OPTS, node, 16, &allocated);

	if (text)
		add_part(name, g_strchomp(text));
	return text;
}

static void add_prefix(struct simple_name *name, const char *prefix)
{
	g_string_append(name->text, prefix);
	name->start = name->last_part = name->text->len;
}

/* False for a kind of name that has no simple form. */
static bool add_name(struct simple_name *name, component *node)
{
	char lambda[16];

	if (!node || ++name->parts > MAX_NAME_PARTS)
		return false;
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
		add_identifier(name, node->u.s_name.s, node->u.s_name.len);
		return true;
	case DEMANGLE_COMPONENT_SUB_STD:
		add_standard_name(name, node->u.s_string.string, node->u.s_string.len);
		return true;
	case DEMANGLE_COMPONENT_QUAL_NAME:
	case DEMANGLE_COMPONENT_LOCAL_NAME:
	case DEMANGLE_COMPONENT_TAGGED_NAME:
		return add_name(name, LEFT(node)) && add_name(name, RIGHT(node));
	case DEMANGLE_COMPONENT_CTOR:
		add_special_member(name, "");
		return true;
	case DEMANGLE_COMPONENT_DTOR:
		add_special_member(name, "~");
		return true;
	case DEMANGLE_COMPONENT_OPERATOR:
		return add_operator(name, node);
	case DEMANGLE_COMPONENT_UNARY: /* a literal operator and its suffix */
		add_part(name, "operator\"\"");
		return true;
	case DEMANGLE_COMPONENT_CAST:
	case DEMANGLE_COMPONENT_CONVERSION:
		add_part(name, "operator(cast)");
		return true;
	case DEMANGLE_COMPONENT_LAMBDA:
		g_snprintf(lambda, sizeof(lambda), "$_%d", node->u.s_unary_num.num);
		add_part(name, lambda);
		return true;
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		return add_name(name, node->u.s_unary_num.sub);
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		return true;
	case DEMANGLE_COMPONENT_TLS_INIT:
		add_part(name, "TLS_init");
		break;
	case DEMANGLE_COMPONENT_TLS_WRAPPER:
		add_part(name, "TLS_wrap");
		break;
	case DEMANGLE_COMPONENT_VTABLE:
		add_prefix(name, "__vtable__");
		break;
	case DEMANGLE_COMPONENT_GUARD:
		add_prefix(name, "__guard_variable__");
		break;
	case DEMANGLE_COMPONENT_TYPED_NAME:
	case DEMANGLE_COMPONENT_TEMPLATE:
		break;
	default:
		if (!is_variant(node) && !qualifies_this(node))
			return false;
	}
	return add_name(name, LEFT(node));
}

char *uftrace_name(const char *symbol)
{
	g_autofree void *memory = NULL;
	/* Without DMGL_PARAMS the parser stops after the name, so a suffix goes too. */
	component *tree = cplus_demangle_v3_components(symbol, DMGL_NO_OPTS, &memory);
	struct simple_name name = { .text = g_string_new(NULL) };
	bool is_simple = add_name(&name, tree) && name.text->len;

	return g_string_free(name.text, !is_simple) ?: cplus_demangle_v3(symbol, DMGL_NO_OPTS);
}
