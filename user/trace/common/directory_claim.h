/*
 * Takes a directory for a recording. The claim is a flock() on the directory itself, so it leaves
 * no file behind and ends with the recorder, however that ends.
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
/* Whether a recording is writing to the directory. `fd` must not be the claim's own. */
bool directory_is_claimed(int fd);

/* Deletes a trace directory, with its files and snapshots. */
MUST_CHECK struct error *trace_directory_remove(const char *directory);
