/* Opens files on behalf of a process: beneath its root directory, and with its user's rights. */
#pragma once

#include "user/base/error.h"

struct user_files;

/* It notes the root and the user at once, so that files can be opened after the process ends. */
struct user_files *user_files_new(int pid);
void user_files_free(struct user_files *files);

/* Opens a regular file for reading. The error's code is ENOENT if there is none. */
MUST_CHECK struct error *user_files_open(struct user_files *files, const char *path, int *fd);
