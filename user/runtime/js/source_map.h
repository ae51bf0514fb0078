/* Parses a source map (ECMA-426), and says where a place in generated code came from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "user/base/error.h"

#define SOURCE_MAP_MAX_BYTES (256 << 20)

struct source_map;

/* Lines and columns count from 0. The strings live as long as the map. */
struct source_mapping {
	unsigned generated_line;
	unsigned generated_column;
	const char *file; /* NULL for code that has no source */
	const char *name; /* of the identifier that starts here, or NULL */
	unsigned line;
	unsigned column;
};

/* Any bytes are safe to pass. Relative sources are joined to `directory`, unless it is NULL. */
MUST_CHECK struct error *source_map_parse(const char *json, size_t size, const char *directory,
					  struct source_map **out);
/* Adds an owner. Each one frees it. */
struct source_map *source_map_share(struct source_map *map);
void source_map_free(struct source_map *map);
DEFINE_AUTO(source_map)

/* About how much memory it takes. */
size_t source_map_bytes(const struct source_map *map);
/* Finds the last mapping at or before a place, which may lie on an earlier line. */
bool source_map_find(const struct source_map *map, unsigned line, unsigned column,
		     struct source_mapping *out);
