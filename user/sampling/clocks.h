/*
 * The perf events of the sampled threads: a clock that runs the BPF program, and the kernel's
 * report of each mapping of code. The threads and processes that they start inherit both.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

enum mapping_change_kind {
	MAPPING_ADDED,
	MAPPINGS_REPLACED, /* by an exec */
	MAPPING_CHANGES_LOST,
};

struct mapping_change {
	uint64_t time;
	enum mapping_change_kind kind;
	int pid;
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode; /* 0 if no file backs it */
	unsigned device_major;
	unsigned device_minor;
	char *path;
};

struct clocks;

/* With a `program_fd` of -1 there is no clock, and only changes are reported. */
MUST_CHECK struct error *clocks_new(int program_fd, struct clocks **out);
void clocks_free(struct clocks *clocks);
DEFINE_AUTO(clocks)

/* A thread that has ended is no error. With `from_exec`, its events start at its next exec. */
MUST_CHECK struct error *clocks_follow(struct clocks *clocks, int tid, uint64_t period_ns,
				       bool from_exec);
/* Stops or restarts the clocks. Changes are still reported. */
void clocks_pause(struct clocks *clocks, bool paused);
/* The next change up to `time`, in order, or NULL. Valid until the next call. */
const struct mapping_change *clocks_next_change(struct clocks *clocks, uint64_t time);
