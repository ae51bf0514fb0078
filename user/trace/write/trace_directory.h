/* The files of a trace being written. Access is through one descriptor and follows no link. */
#pragma once

#include <stdint.h>

#include "user/base/error.h"

/* The most that a file with a name of this length adds to the manifest. */
#define MANIFEST_LINE_BYTES(name_length) ((name_length) + sizeof("999999999999999 "))

struct trace_directory;

/* `max_bytes` bounds what is appended; 0 for no limit. */
MUST_CHECK struct error *trace_directory_new(const char *path, uint64_t max_bytes,
					     struct trace_directory **out);
/* A new directory inside `parent`, with no limit. */
MUST_CHECK struct error *trace_directory_new_snapshot(const struct trace_directory *parent,
						      unsigned number,
						      struct trace_directory **out);
void trace_directory_free(struct trace_directory *directory);

/* A reader sees the old content or the new, never a part. */
MUST_CHECK struct error *trace_directory_replace(struct trace_directory *directory,
						 const char *name, const GString *content);
/* Adds all of `content` or none of it, and empties `content`. */
MUST_CHECK struct error *trace_directory_append(struct trace_directory *directory, const char *name,
						GString *content);
/* Lists the files written so far, which marks the trace as closed. */
MUST_CHECK struct error *trace_directory_write_manifest(struct trace_directory *directory);
/* Bytes left below the limit. */
uint64_t trace_directory_room(const struct trace_directory *directory);
/* Frees the space that was set aside so that the last files fit on a full disk. */
void trace_directory_release_reserve(struct trace_directory *directory);
