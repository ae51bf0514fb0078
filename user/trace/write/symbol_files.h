/* The map, .sym and .dbg files. They list only the functions that records use. */
#pragma once

#include "user/trace/write/trace_directory.h"
#include "user/trace/write/writer_symbol.h"

struct symbol_files;
struct session_map;

struct symbol_files *symbol_files_new(void);
void symbol_files_free(struct symbol_files *files);
struct writer_module *symbol_files_add_module(struct symbol_files *files, const char *path,
					      const char *build_id, uint64_t size);
/* The modules of one session. `files` owns it. */
struct session_map *symbol_files_add_map(struct symbol_files *files, const char *session_id);
/* Accepts NULL. */
void symbol_files_remove_map(struct symbol_files *files, struct session_map *map);
/* Returns an upper bound on what adding the symbol adds to the files. */
size_t session_map_symbol_bytes(const struct session_map *map, const struct writer_module *module,
				const struct writer_symbol *symbol);
uint64_t session_map_add_symbol(struct session_map *map, struct writer_module *module,
				uint64_t base, const struct writer_symbol *symbol);
/* The enum info_feature bits that the .dbg files call for. */
/* How many symbols the next flush will write: a file that has a new one is written whole. */
size_t symbol_files_count_unwritten(const struct symbol_files *files);
uint64_t symbol_files_features(const struct symbol_files *files);
/* Makes the next flush write every file. */
void symbol_files_mark_unwritten(struct symbol_files *files);
/* Writes what changed. */
MUST_CHECK struct error *symbol_files_flush(struct symbol_files *files,
					    struct trace_directory *directory);

/* A path as the trace's text files can hold it: printable, with no space or quote. For g_free(). */
char *trace_path(const char *path);
