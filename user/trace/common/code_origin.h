/* Tells the user's own code from the code that it builds on, by the names that a trace holds. */
#pragma once

#include <stdbool.h>

/* A stack's own code is the frames of the lowest origin that it has. */
enum code_origin {
	ORIGIN_SCRIPT,
	ORIGIN_PACKAGE,	       /* a script in node_modules or site-packages */
	ORIGIN_RUNTIME_SCRIPT, /* one that node or Python brings */
	ORIGIN_NATIVE,	       /* the program, or a library that is not the system's */
	ORIGIN_SYSTEM,	       /* the system's libraries, the kernel, and code without a file */
};

/* `object` is the path of a frame's file, or a name such as "[js]". Either may be NULL or empty. */
enum code_origin code_origin_of(const char *object, const char *script);
/* Code that a file holds is compiled, and its `script` is only its source. */
bool code_is_script(const char *object, const char *script);
/* The name of the package or the runtime that a script of that origin is part of. For g_free(). */
char *code_origin_group(const char *script);
/* Whether a native function is CPython's, and only passes a call on or has no name to tell. */
bool code_is_python_glue(const char *name);
