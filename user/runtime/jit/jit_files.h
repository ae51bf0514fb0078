/* Follows the perf map or the jitdump of one process as it grows. */
#pragma once

#include "user/runtime/jit/code_map.h"

struct jit_files;

/* What is listed already counts as there from the start. `map` must outlive the result. */
struct jit_files *jit_files_new(int pid, struct code_map *map);
/* Reads the rest, and frees it. */
void jit_files_finish(struct jit_files *files);

/* A runtime announces its jitdump by mapping it as code. `path` is from the process's root. */
void jit_files_note_mapping(struct jit_files *files, const char *path);
/* Reads what is new, or a good part of it. */
void jit_files_poll(struct jit_files *files);
