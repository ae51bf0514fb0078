/* The kernel withholds setuid, setgid and file capabilities from an exec made under ptrace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether the exec that a stopped thread is about to make would lose privileges to our ptrace.
 * The last two are the call's arguments: a directory or AT_FDCWD, and the address of a path.
 */
bool exec_would_lose_privileges(int tid, int directory_fd, uint64_t path_address);
