/*
 * Claims a directory for a recording. The claim is a flock() on the directory itself, so it leaves
 * no file behind and is released even if the recorder is killed.
 */
#pragma once

#include <stdbool.h>

#include "user/base/error.h"

/*
 * Sets `*out` to a descriptor of an empty directory at `path`, which has no slash at its end. Moves
 * an earlier trace to ".old". Refuses to move or delete anything else, or a trace that is claimed.
 */
MUST_CHECK struct error *directory_claim(const char *path, int *out);
/* The same for a new directory inside a claimed one. */
MUST_CHECK struct error *directory_claim_snapshot(int parent_fd, const char *path, int *out);
/* Ends the claim and closes the descriptor. Accepts -1. */
void directory_release(int fd);
/* Whether a recording is writing to the directory. `fd` must not be the one that holds the lock. */
bool directory_is_claimed(int fd);

/* Deletes a trace directory, with its files and snapshots. */
MUST_CHECK struct error *trace_directory_remove(const char *directory);
