#include "user/trace/common/code_origin.h"

#include <glib.h>
#include <string.h>

/* /usr/lib also holds programs, such as /usr/lib/chromium/chromium, so the name counts too. */
static bool is_system_library(const char *path)
{
	return (g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/usr/lib")) &&
	       strstr(strrchr(path, '/'), ".so");
}

/* What follows the last folder of installed packages in the path, or NULL. */
static const char *within_packages(const char *script)
{
	static const char *const folders[] = { "/node_modules/", "/site-packages/",
					       "/dist-packages/" };
	const char *last = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		const char *found = g_strrstr(script, folders[i]);

		if (found && (!last || found >= last - 1))
			last = found + strlen(folders[i]);
	}
	return last;
}

/* Its folder is lib/python3.N under any prefix, and a few modules are built in. */
static bool is_python_library(const char *script)
{
	const char *folder = strstr(script, "/lib/python3.") ?: strstr(script, "/lib64/python3.");

	return folder || g_str_has_prefix(script, "<frozen ");
}

/* Python's libraries make methods from text, as for a dataclass, and those have this file. */
static bool is_generated(const char *script)
{
	return g_str_equal(script, "<string>");
}

static enum code_origin origin_of_script(const char *script)
{
	if (within_packages(script) || is_generated(script))
		return ORIGIN_PACKAGE;
	return g_str_has_prefix(script, "node:") || is_python_library(script)
		       ? ORIGIN_RUNTIME_SCRIPT
		       : ORIGIN_SCRIPT;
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
		return origin_of_script(script);
	if (script && is_system_source(script))
		return ORIGIN_SYSTEM;
	return !object || !*object || *object == '[' || is_system_library(object) ? ORIGIN_SYSTEM
										  : ORIGIN_NATIVE;
}

/* A package is a folder or a file among the installed ones, or two as in "@fastify/cors". */
char *code_origin_group(const char *script)
{
	const char *start = within_packages(script);

	if (!start)
		return g_strdup(g_str_has_prefix(script, "node:") ? "node" : "python");
	const char *end = strchrnul(start, '/');

	if (*start == '@' && *end)
		end = strchrnul(end + 1, '/');
	return g_strndup(start, end - start);
}

bool code_is_python_glue(const char *name)
{
	static const char *const patterns[] = {
		"*PyObject_*Call*",   "*Py*Vectorcall*", "_PyEval_*",	 "cfunction_*",
		"method_vectorcall*", "_Py_*Call*",	 "python3*+0x*", "libpython3*+0x*",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		if (g_pattern_match_simple(patterns[i], name))
			return true;
	}
	return false;
}
