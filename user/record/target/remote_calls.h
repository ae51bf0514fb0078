/* System calls that a process makes for the tracer, while the keeper holds it after its exec. */
#pragma once

#include "arch/stub_host.h"
#include "user/record/kernel/wait_board.h"

#define MAX_REMOTE_CALLS 8
/* How ptrace reports a stop at a system call. */
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)

/* One datagram to the keeper, which sends it back with the results. */
struct remote_calls {
	int tid;
	uint32_t ticket; /* that the process waits on */
	unsigned count;
	/* The first so many open a descriptor, which the keeper closes before the process goes on.
	 */
	unsigned opening_count;
	struct system_call calls[MAX_REMOTE_CALLS];
	int64_t results[MAX_REMOTE_CALLS]; /* a failure is a negated errno value */
};

/* For the tracer. Returns false if the process has gone on, or the keeper does not answer. */
bool remote_calls_ask(struct waits *waits, struct remote_calls *calls);
/* For the keeper. `is_in_exec` unless the process has made calls before. */
void remote_calls_make(struct remote_calls *calls, bool is_in_exec);
