/*
 * The perf events of the sampled threads: a clock that runs the BPF program, and the kernel's
 * report of each mapping of code.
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

/* `program_fd` is the BPF program that the clocks run, if there are to be any. */
MUST_CHECK struct error *clocks_new(int program_fd, struct clocks **out);
void clocks_free(struct clocks *clocks);
DEFINE_AUTO(clocks)

struct clock_request {
	int tid;
	uint64_t period_ns; /* 0 for no clock */
	bool reports_changes;
	bool is_inherited; /* by the threads and processes that it starts */
	bool from_exec;	   /* its events start at its next exec */
};

/* A thread that has ended is no error. Events that are not inherited replace its earlier such. */
MUST_CHECK struct error *clocks_follow(struct clocks *clocks, const struct clock_request *request);
/* Closes those of a thread's events that are not inherited. */
void clocks_forget(struct clocks *clocks, int tid);
/* Stops or restarts the clocks. Changes are still reported. */
void clocks_pause(struct clocks *clocks, bool paused);
/* The next change up to `time`, in order, or NULL. Valid until the next call. */
const struct mapping_change *clocks_next_change(struct clocks *clocks, uint64_t time);

/* Whether a timer interrupts every busy CPU at least this often, so that no clock is needed. */
bool clocks_tick_suffices(uint64_t period_ns);
