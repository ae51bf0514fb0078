/* What an exec of a file would do: which interpreter it runs, and whether it gains privileges. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How deep the kernel lets #! lines nest. */
#define MAX_INTERPRETERS 5

/* The #! line of a script, and what it names, for g_free(). NULL for any other file. */
char *script_first_line(const char *path);
char *script_interpreter(const char *path);

/*
 * The kernel withholds setuid, setgid and file capabilities from an exec under ptrace. Says whether
 * a stopped thread's exec would lose any, given the directory and path among its arguments.
 */
bool exec_would_lose_privileges(int tid, int directory_fd, uint64_t path_address);
