/* The info file. */
#pragma once

#include "user/trace/write/writer.h"

struct info_file;

/* What differs between the snapshots of a recording. */
struct info_contents {
	GArray *tids; /* int */
	unsigned deepest_stack;
	uint64_t features; /* beyond those of every trace */
};

/* Describes this machine and this moment. */
struct info_file *info_file_new(const struct writer_options *options);
void info_file_free(struct info_file *info);
void info_file_set_exit(struct info_file *info, int status, const struct rusage *usage);
GString *info_file_render(const struct info_file *info, const struct info_contents *contents);
