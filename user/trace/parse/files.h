/*
 * Access to the files of a trace being read. None is kept open, so any number of threads fits in
 * RLIMIT_NOFILE. Files are read lazily, far from a caller that could return an error, so the first
 * error is stored here.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "user/base/error.h"
#include "user/binary/demangle.h"

struct trace_files {
	char *path;
	int fd;
	bool swapped;	   /* recorded in the other byte order */
	bool growing;	   /* it is being followed, so a cut-off end is expected */
	bool is_claimed;   /* a recording holds its lock, and this reader does not follow it */
	GPtrArray *damage; /* a printable sentence for each missing or truncated part */
	struct error *error;
};

MUST_CHECK struct error *trace_files_new(const char *path, struct trace_files **out);
void trace_files_free(struct trace_files *files);
DEFINE_AUTO(trace_files)

/* Sets files->error, unless an earlier error is there. */
void trace_files_corrupt(struct trace_files *files, const char *name, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Sets files->error and returns false for a side file from a later bputrace. */
bool trace_files_check_version(struct trace_files *files, const char *name, uint64_t version);
/* A trace of version 1 keeps the names that it was first shown with, which are uftrace's. */
enum demangle_mode demangling_for_version(enum demangle_mode wanted, uint64_t version);
/* Prints a warning on stderr, but each text only once, however often the trace is opened. */
void trace_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Adds a sentence to files->damage, and warns of it. */
void trace_files_add_damage(struct trace_files *files, const char *format, ...) G_GNUC_PRINTF(2, 3);
void trace_files_warn_truncated(struct trace_files *files, const char *name);
void trace_files_warn_missing(struct trace_files *files, const char *name);

bool trace_files_have(const struct trace_files *files, const char *name);
/* 0 if the file is missing. */
uint64_t trace_files_size(const struct trace_files *files, const char *name);
/* All of a file from `offset` on, or NULL if it is missing. `name` may be an absolute path. */
GString *trace_files_read(struct trace_files *files, const char *name, uint64_t offset);

/* Splits a text into lines, in place. */
struct lines {
	struct trace_files *files;
	const char *name;
	char *next;
	char *end;
};

/* `text` may be NULL. */
struct lines lines_of(struct trace_files *files, const char *name, GString *text);
/* The next whole line that is not blank, or NULL. */
char *lines_next(struct lines *lines);

/* A buffer that moves through a binary file. A missing file reads as an empty one. */
struct cursor {
	const uint8_t *next;
	const uint8_t *end;
	struct trace_files *files;
	char *name;
	uint8_t *buffer;
	size_t capacity;
	size_t chunk;
	uint64_t end_offset;
};

/* Takes ownership of `name`. Reads `chunk` bytes at a time. */
void cursor_init(struct cursor *cursor, struct trace_files *files, char *name, size_t chunk);
void cursor_clear(struct cursor *cursor);
bool cursor_fill(struct cursor *cursor, size_t size);
/* Reports the file as corrupt at cursor->next. */
void cursor_reject_record(const struct cursor *cursor);

/* Tries to have `size` bytes at cursor->next, which may move. Warns if the file is truncated. */
static inline bool cursor_need(struct cursor *cursor, size_t size)
{
	return G_LIKELY((size_t)(cursor->end - cursor->next) >= size) || cursor_fill(cursor, size);
}

static inline uint64_t cursor_offset(const struct cursor *cursor)
{
	return cursor->end_offset - (cursor->end - cursor->next);
}

/* An unsigned integer of 1, 2, 4 or 8 bytes in the trace's byte order. */
static inline uint64_t trace_files_integer(const struct trace_files *files, const void *bytes,
					   size_t size)
{
	uint64_t value = 0;
	bool big_endian = (G_BYTE_ORDER == G_BIG_ENDIAN) != files->swapped;

	memcpy(&value, bytes, size);
	return G_UNLIKELY(big_endian) ? GUINT64_FROM_BE(value) >> (64 - 8 * size)
				      : GUINT64_FROM_LE(value);
}

/* A member of the struct `type` that lies at `bytes`. */
#define TRACE_FIELD(files, bytes, type, member)                                       \
	trace_files_integer(files, (const uint8_t *)(bytes) + offsetof(type, member), \
			    sizeof(((type *)NULL)->member))
