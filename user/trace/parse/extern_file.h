/* extern.dat: lines of "SECONDS MESSAGE" that a user has put into a trace, such as from a log. */
#pragma once

#include "user/trace/parse/files.h"

#define EXTERN_FILE "extern.dat"

struct extern_message {
	uint64_t time;
	const char *text; /* not yet printable */
};

struct extern_file {
	GString *text;	  /* NULL if there is no such file */
	GArray *messages; /* by time; those of one time stay in the file's order */
	unsigned next;
};

/* Warns of the lines that it cannot read. */
void extern_file_init(struct extern_file *file, struct trace_files *files);
void extern_file_clear(struct extern_file *file);

/* The time of the next message, or UINT64_MAX. */
static inline uint64_t extern_file_next_time(const struct extern_file *file)
{
	return file->next < file->messages->len
		       ? g_array_index(file->messages, struct extern_message, file->next).time
		       : UINT64_MAX;
}

static inline struct extern_message extern_file_take(struct extern_file *file)
{
	return g_array_index(file->messages, struct extern_message, file->next++);
}
