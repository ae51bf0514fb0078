#include "user/code/thunks.h"

#include <string.h>

#include "user/base/containers.h"

/* The Itanium ABI's call offset: h and one number, or v and two. NULL if there is none. */
static const char *skip_call_offset(const char *at)
{
	unsigned numbers = *at == 'h' ? 1 : *at == 'v' ? 2 : 0;

	if (!numbers)
		return NULL;
	for (at++; numbers; numbers--) {
		at += strspn(at, "n0123456789");
		if (*at++ != '_')
			return NULL;
	}
	return at;
}

/* What follows _Z in the symbol of a thunk's target, or NULL. */
static const char *target_encoding(const char *symbol)
{
	if (strncmp(symbol, "_ZT", 3) != 0)
		return NULL;
	bool is_covariant = symbol[3] == 'c';
	const char *rest = skip_call_offset(symbol + 3 + is_covariant);

	return rest && is_covariant ? skip_call_offset(rest) : rest;
}

char *thunk_target_name(const char *symbol)
{
	const char *encoding = target_encoding(symbol);

	return encoding ? g_strconcat("_Z", encoding, NULL) : NULL;
}

static bool is_target(const char *symbol, const char *encoding)
{
	return strncmp(symbol, "_Z", 2) == 0 && g_str_equal(symbol + 2, encoding);
}

/* A covariant thunk may go by way of another thunk. */
static bool leads_to(const char *symbol, const char *encoding)
{
	return is_target(symbol, encoding) || g_strcmp0(target_encoding(symbol), encoding) == 0;
}

/* Whether all of it decodes, and no call or jump in it leads to its target. */
static bool holds_copy(const struct function *thunk, const char *encoding)
{
	struct module *module = thunk->module;
	struct code_reader reader =
		module_reader(module, thunk->address, thunk->address + thunk->size);
	struct instruction instruction;

	while (reader.next < reader.end && code_read(&reader, &instruction)) {
		const struct import *import =
			instruction.target
				? imports_by_stub(module_imports(module), instruction.target)
				: imports_by_slot(module_imports(module), instruction.reference);

		if (import && leads_to(import->name, encoding))
			return false;
		if (instruction.target - thunk->address < thunk->size)
			continue;
		for (const struct symbol *alias = symtab_find(module->symtab, instruction.target);
		     alias; alias = symtab_next_alias(module->symtab, alias)) {
			if (leads_to(alias->name, encoding))
				return false;
		}
	}
	return reader.next >= reader.end;
}

/* Compilers emit a thunk beside its target, which also tells static ones of one name apart. */
static const struct symbol *nearest_target(const struct function *thunk, const char *encoding)
{
	GArray *symbols = symtab_symbols(thunk->module->symtab);
	const struct symbol *all = (const struct symbol *)symbols->data;
	size_t below = array_count_up_to(symbols, thunk->address), above = below;

	while (below > 0 || above < symbols->len) {
		if (below > 0 && is_target(all[--below].name, encoding))
			return &all[below];
		if (above < symbols->len && is_target(all[above++].name, encoding))
			return &all[above - 1];
	}
	return NULL;
}

const struct symbol *thunk_copied_function(const struct function *function)
{
	const char *encoding = target_encoding(function->name);

	if (!encoding || !function->range || function->range->is_thumb ||
	    !holds_copy(function, encoding))
		return NULL;
	const struct symbol *target = nearest_target(function, encoding);

	return target && !target->is_ifunc ? target : NULL;
}
