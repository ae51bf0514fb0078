/* What stubs need of the CPU that this program runs on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SYSTEM_CALL_ARGUMENTS 6

struct system_call {
	uint64_t number;
	uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
};

struct stub_host {
	/* The code that is copied into each process, and two places in it */
	const uint8_t *runtime;
	const uint8_t *runtime_end;
	const uint8_t *entry;
	const uint8_t *trap;
	uint8_t breakpoint;
	uint8_t return_instruction;
	/* The kernel's name for the clock that ticks() and the runtime read. */
	const char *clock_name;

	/* Whether the CPU and the kernel let the runtime use all its instructions. */
	bool (*can_run)(void);
	uint64_t (*ticks)(void);
	uint64_t (*thread_pointer)(void);
	/*
	 * Has a thread that ptrace holds between system calls make one, and leaves it as it was.
	 * `advance` lets it run to its next system call stop. Returns the result, or -errno.
	 */
	int64_t (*make_call)(int tid, const struct system_call *call, bool (*advance)(int tid));
};

/* NULL on a CPU that has no stubs. */
extern const struct stub_host *const stub_host;
