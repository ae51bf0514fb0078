/* Turns a function's position in a script into its name and place, by the source map if any. */
#pragma once

#include <stdint.h>

#include "user/runtime/js/map_loader.h"

struct js_source {
	const char *name;
	const uint16_t *text; /* in UTF-16; NULL if it was out of reach */
	size_t length;
	int line_offset;
};

struct js_function {
	char *name;	  /* for g_free() */
	const char *file; /* lives as long as the script */
	unsigned line;	  /* from 1; 0 if unknown */
	unsigned column;  /* from 1; 0 unless another function may start before it on that line */
};

struct js_script;

/* It keeps none of its arguments. Without `files`, no source map is looked for. */
struct js_script *js_script_new(const struct js_source *source, struct map_loader *loader,
				struct user_files *files);
void js_script_free(struct js_script *script);
/* About how much memory only this script holds. */
size_t js_script_bytes(const struct js_script *script);

/* `name` and `position` are as V8 has them. The position of a script's own code is 0. */
struct js_function js_script_function(const struct js_script *script, const char *name,
				      uint32_t position);
