#include "user/binary/debug/function_name.h"

#include <glib.h>
#include <string.h>

#include "user/binary/debug/die.h"
#include "user/binary/demangle.h"

#define MAX_REFERENCES 8
#define MAX_SCOPES 32

static const char *inherited_string(Dwarf_Die *die, unsigned name)
{
	return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){ 0 }));
}

static const char *linkage_name(Dwarf_Die *die)
{
	return inherited_string(die, DW_AT_linkage_name)
		       ?: inherited_string(die, DW_AT_MIPS_linkage_name);
}

const char *die_symbol(Dwarf_Die *function)
{
	return linkage_name(function) ?: inherited_string(function, DW_AT_name);
}

/* Only the first declaration lies within the scopes. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (unsigned i = 0; i < MAX_REFERENCES; i++) {
		Dwarf_Attribute link;
		Dwarf_Die earlier;

		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link)
					       ?: dwarf_attr(&die, DW_AT_specification, &link),
				       &earlier))
			break;
		die = earlier;
	}
	return die;
}

/* Goes down to the child that is `inner` or holds it. An entry's children follow it in the file. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *inner)
{
	Dwarf_Die parent = *scope;

	DIE_CHILDREN_FOREACH (child, &parent) {
		if (child.addr > inner->addr)
			break;
		*scope = child;
	}
	return scope->addr != parent.addr;
}

bool die_declaring_scope(Dwarf_Die *function, Dwarf_Die *scope)
{
	Dwarf_Die declaration = declaration_of(*function), inner;

	if (!dwarf_diecu(&declaration, &inner, NULL, NULL))
		return false;
	for (unsigned i = 0; i < MAX_SCOPES; i++) {
		*scope = inner;
		if (!step_towards(&inner, &declaration))
			return false;
		if (inner.addr == declaration.addr)
			return true;
	}
	return false;
}

static size_t length_without_template(const char *name)
{
	size_t length = strlen(name), end = length;
	int depth = 0;

	if (!length || name[length - 1] != '>' || g_str_equal(name, "operator<=>"))
		return length;
	do {
		end--;
		depth += (name[end] == '>') - (name[end] == '<');
	} while (end && depth);
	while (end && name[end - 1] == ' ')
		end--;
	return end ?: length;
}

static void append_part(GString *text, const char *name)
{
	if (text->len)
		g_string_append(text, "::");
	g_string_append_len(text, name, length_without_template(name));
}

/* Returns false for an entry that is no scope. */
static bool append_type_or_namespace(GString *text, Dwarf_Die *scope, bool holds_call_operator)
{
	int tag = dwarf_tag(scope);
	const char *unnamed = tag == DW_TAG_namespace ? "(anonymous namespace)"
			      : holds_call_operator   ? "{lambda}"
						      : "{unnamed type}";

	if (tag != DW_TAG_namespace && tag != DW_TAG_class_type && tag != DW_TAG_structure_type &&
	    tag != DW_TAG_union_type)
		return false;
	append_part(text, inherited_string(scope, DW_AT_name) ?: unnamed);
	return true;
}

/* `budget` ends the circles that damaged references can make. */
static void name_function(GString *text, Dwarf_Die *function, unsigned *budget)
{
	const char *name = inherited_string(function, DW_AT_name) ?: "";
	g_autofree char *demangled =
		linkage_name(function) ? demangle(linkage_name(function), DEMANGLE_SIMPLE) : NULL;
	Dwarf_Die declaration = declaration_of(*function), scope;

	g_string_assign(text, demangled ?: "");
	if (demangled || !dwarf_diecu(&declaration, &scope, NULL, NULL))
		return;
	while (*budget && step_towards(&scope, &declaration) && scope.addr != declaration.addr) {
		--*budget;
		if (!append_type_or_namespace(text, &scope, g_str_has_prefix(name, "operator()")) &&
		    dwarf_tag(&scope) == DW_TAG_subprogram)
			name_function(text, &scope, budget);
	}
	append_part(text, name);
}

static bool may_have_scopes(Dwarf_Die *function)
{
	Dwarf_Die declaration = declaration_of(*function), unit;
	int language = dwarf_diecu(&declaration, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
	       language != DW_LANG_C11 && language != DW_LANG_Go;
}

char *die_scoped_symbol(Dwarf_Die *function)
{
	if (linkage_name(function) || !die_symbol(function) || !may_have_scopes(function))
		return g_strdup(die_symbol(function));
	GString *text = g_string_new(NULL);

	name_function(text, function, &(unsigned){ MAX_SCOPES });
	return g_string_free(text, FALSE);
}
