/* Keeps the threads' open calls true while the governor takes probes out and puts them back. */
#pragma once

#include "user/record/collect/stack_dumps.h"

/* Call it once the ring is drained up to `time`, at which probes were muted. */
void windows_end_unwatched_calls(struct tasks *tasks, uint64_t time);
/*
 * Call it once the probes of functions with a trigger are back after a gap. Returns false if it
 * cannot look for the calls that began in the gap.
 */
bool windows_find_open_calls(struct stack_dumps *dumps, uint64_t gap_start);
