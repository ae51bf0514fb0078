#include "user/trace/common/code_origin.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* /usr/lib also holds programs, such as /usr/lib/chromium/chromium, so the name counts too. */
static bool is_system_library(const char *path)
{
	return (g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/usr/lib")) &&
	       strstr(strrchr(path, '/'), ".so");
}

enum code_origin code_origin_of(const char *object, const char *script)
{
	if (script && *script)
		return g_str_has_prefix(script, "node:")  ? ORIGIN_RUNTIME_SCRIPT
		       : strstr(script, "/node_modules/") ? ORIGIN_PACKAGE
							  : ORIGIN_SCRIPT;
	return !object || !*object || *object == '[' || is_system_library(object) ? ORIGIN_SYSTEM
										  : ORIGIN_NATIVE;
}
