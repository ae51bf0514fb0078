/* Builds the `info` file: a binary header, then text on the command, machine and threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

struct info_file;

/* What differs between the snapshots of a recording. */
struct info_contents {
	GArray *tids; /* int */
	unsigned deepest_stack;
	uint64_t features; /* beyond those of every trace */
};

/* Describes this machine and this moment. `build_id` and `command_line` may be NULL. */
struct info_file *info_file_new(const char *exe_path, const char *build_id,
				const char *command_line, bool glob_patterns);
void info_file_free(struct info_file *info);
void info_file_set_exit(struct info_file *info, int status, const struct rusage *usage);
GString *info_file_render(const struct info_file *info, const struct info_contents *contents);
