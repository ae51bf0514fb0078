/* Paths, and opening files that a target controls. */
#pragma once

/*
 * Opens a regular file for reading as a process with the root directory `root_fd` would see it: no
 * link or ".." leads outside. With AT_FDCWD the path is ours. Returns -1 and sets errno on failure.
 */
int open_regular_file(int root_fd, const char *path);

/* A path that names the open file itself, even if it was deleted or replaced. For g_free(). */
char *descriptor_path(int fd);
/* What follows the last slash. It points into `path`. */
const char *path_base_name(const char *path);
