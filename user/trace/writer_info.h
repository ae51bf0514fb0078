/* The info file. */
#pragma once

#include "user/trace/writer.h"

struct info_file;

/* Describes this machine and this moment. */
struct info_file *info_file_new(const struct writer_options *options);
void info_file_free(struct info_file *info);
void info_file_add_thread(struct info_file *info, int tid);
void info_file_set_exit(struct info_file *info, int status, const struct rusage *usage);
GString *info_file_render(const struct info_file *info, unsigned deepest_stack,
			  bool has_source_lines);
