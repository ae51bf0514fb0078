#include "user/binary/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "user/binary/cxx_name.h"
#include "user/binary/rust_name.h"
#include "user/binary/uftrace_name.h"

#define INITIALIZER_PREFIX "_GLOBAL__sub_I_"
/* libiberty's parser recurses once for each character at worst. */
#define MAX_MANGLED_LENGTH 8192

bool looks_mangled(const char *symbol)
{
	return *symbol == '_' && (symbol[1] == 'Z' || symbol[1] == 'R' ||
				  g_str_has_prefix(symbol, INITIALIZER_PREFIX "_Z"));
}

static char *demangle_or_null(const char *symbol, enum demangle_mode mode)
{
	if (g_str_has_prefix(symbol, INITIALIZER_PREFIX)) {
		g_autofree char *name =
			mode == DEMANGLE_FULL
				? NULL
				: demangle_or_null(symbol + strlen(INITIALIZER_PREFIX), mode);

		return name ? g_strconcat(INITIALIZER_PREFIX, name, NULL) : NULL;
	}
	if (mode == DEMANGLE_UFTRACE && symbol[1] == 'Z')
		return uftrace_name(symbol);
	char *name = rust_name(symbol, mode != DEMANGLE_FULL);

	if (name)
		return name;
	return mode == DEMANGLE_FULL ? cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI)
				     : cxx_name(symbol);
}

char *demangle(const char *symbol, enum demangle_mode mode)
{
	bool wanted = mode != DEMANGLE_NONE && looks_mangled(symbol) &&
		      strlen(symbol) <= MAX_MANGLED_LENGTH;

	return (wanted ? demangle_or_null(symbol, mode) : NULL) ?: g_strdup(symbol);
}
