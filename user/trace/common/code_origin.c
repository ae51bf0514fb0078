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

/* What is inlined from these is the standard library's code, whichever file it ends up in. */
static bool is_system_source(const char *path)
{
	return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/") ||
	       g_str_has_prefix(path, "/rustc/") || strstr(path, "/include/c++/");
}

bool code_is_script(const char *object, const char *script)
{
	return script && *script && (!object || !*object || *object == '[');
}

enum code_origin code_origin_of(const char *object, const char *script)
{
	if (code_is_script(object, script))
		return g_str_has_prefix(script, "node:")  ? ORIGIN_RUNTIME_SCRIPT
		       : strstr(script, "/node_modules/") ? ORIGIN_PACKAGE
							  : ORIGIN_SCRIPT;
	if (script && is_system_source(script))
		return ORIGIN_SYSTEM;
	return !object || !*object || *object == '[' || is_system_library(object) ? ORIGIN_SYSTEM
										  : ORIGIN_NATIVE;
}
