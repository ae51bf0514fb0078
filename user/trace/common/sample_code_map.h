/* Maps addresses in each process to the JIT code there, and is updated by code events. */
#pragma once

#include <glib.h>

#include "schema/sample_format.h"

/* Returns a tree of ranges that never overlap, for g_tree_unref(). */
GTree *sample_code_map_new(void);
void sample_code_map_apply(GTree *map, const struct sample_code_record *event);
/* Returns the frame of the code at `pc`, or 0 if there is none or it was added after `time`. */
uint32_t sample_code_map_find(GTree *map, uint32_t pid, uint64_t pc, uint64_t time);
