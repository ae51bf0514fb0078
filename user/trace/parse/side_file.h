/* One of a thread's side files: records in the order of a 64-bit key, with which each starts. */
#pragma once

#include "user/trace/parse/files.h"

struct side_file {
	struct cursor cursor;
	const char *magic;
	size_t record_size;
	bool header_read;
	bool has_ended; /* clear it to look for more */
};

void side_file_init(struct side_file *file, struct trace_files *files, int tid, const char *suffix,
		    const char *magic, size_t record_size);
void side_file_clear(struct side_file *file);
/* The key of the record at cursor.next, or UINT64_MAX if there is no whole record. */
uint64_t side_file_peek(struct side_file *file);
