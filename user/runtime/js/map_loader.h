/* Finds the source map of a script, in its text or beside it on the target's file system. */
#pragma once

#include "user/proc/user_files.h"
#include "user/runtime/js/source_map.h"

/* In the text of a script, this stands for each UTF-16 unit that is not ASCII. */
#define NOT_ASCII '\x80'

struct map_loader;

/* One serves a whole recording, so that processes which run one bundle share its map. */
struct map_loader *map_loader_new(void);
void map_loader_free(struct map_loader *loader);

struct loaded_map {
	struct source_map *map; /* for source_map_free(); NULL if there is none that can be used */
	size_t code_length;	/* of the text without its last comments */
	bool is_inline;
};

/* It warns of a map that cannot be used. `text` is what the process runs. */
struct loaded_map map_loader_load(struct map_loader *loader, struct user_files *files,
				  const char *script, const char *text, size_t length);
