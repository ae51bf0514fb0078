#include "user/binary/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>

char *demangle(const char *symbol, enum demangle_mode mode)
{
	int style = mode == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
	char *name = mode == DEMANGLE_NONE ? NULL : cplus_demangle(symbol, style | DMGL_AUTO);

	return name ? name : g_strdup(symbol);
}
