/* Keeps account of when each function's calls could not all be seen, for the trace and for top. */
#pragma once

#include "user/record/task/process.h"

struct coverage *coverage_new(struct tasks *tasks);
void coverage_free(struct coverage *coverage);

/* The recording runs from now on, or does again. */
void coverage_begin(struct coverage *coverage, uint64_t time);
/* Call it whenever probes have been muted or have come back. */
void coverage_update(struct coverage *coverage, uint64_t time);
/* Writes what is known up to `time`. With `ends`, the recording stops there. */
void coverage_write(struct coverage *coverage, uint64_t time, bool ends);
