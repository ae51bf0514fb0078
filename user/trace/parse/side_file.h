/* Reads one of a thread's side files. Each record starts with a 64-bit key, and they are sorted. */
#pragma once

#include "user/trace/parse/files.h"

struct side_file {
	struct cursor cursor;
	const char *magic;
	size_t record_size;
	bool header_read;
	bool has_ended; /* clear it to look for more */
};

/* Opens TID.SUFFIX. cursor_clear() releases it. */
void side_file_init(struct side_file *file, struct trace_files *files, int tid, const char *suffix,
		    const char *magic, size_t record_size);
/* The key of the record at cursor.next, or UINT64_MAX if there is no whole record. */
uint64_t side_file_peek(struct side_file *file);
