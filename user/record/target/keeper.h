/*
 * The keeper is a small process between bputrace and a launched command. Whatever must go on while
 * bputrace is stopped, busy or dead is its job: it ends waits, relays signals and follows the job.
 */
#pragma once

#include <sys/resource.h>
#include <sys/signalfd.h>

#include "user/record/kernel/wait_board.h"

/* In memory that both processes share. A byte on the socket tells the tracer of a change. */
struct job_state {
	int pid;	 /* of the command */
	int stop_signal; /* that has stopped it, or 0 */
	unsigned stops;
	bool has_ended;
	int status; /* as from wait(), once it has ended */
	struct rusage usage;
	bool tracer_is_stopped; /* along with the command, so the keeper has to continue it */
};

/* One datagram on the socket. */
struct keeper_request {
	uint32_t start_ticket;		/* if not 0, the command is to exec and then wait on this */
	struct signalfd_siginfo signal; /* otherwise, the signal to pass on */
	uint64_t arrived_after;
};

struct keeper_setup {
	struct job_state *job;
	struct waits *waits;
	int tracer_pid;
	int socket;
	int gate; /* a byte written here lets the command make its exec */
};

/* Runs in the command's parent, with all signals blocked, until the socket is closed. */
_Noreturn void keeper_run(const struct keeper_setup *setup);
