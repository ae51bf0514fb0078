/* Starts a command beneath a keeper, and follows it as a shell follows a job. */
#pragma once

#include <sys/resource.h>
#include <sys/signalfd.h>

#include "user/record/kernel/wait_board.h"

/* Finds `name` as a shell would. `*path` is for g_free(). */
MUST_CHECK struct error *launch_find_program(const char *name, char **path, bool *is_script);

struct launch;

/* How the command's start differs from one by a shell. */
struct launch_options {
	bool fixed_addresses;
	uint64_t ignored_signals; /* bit 0 is signal 1 */
};

/* The command waits before its exec. Call it before changing signals, limits or priorities. */
MUST_CHECK struct error *launch_new(const char *path, char **argv, struct launch_options options,
				    struct waits *waits, struct launch **out);
/* Ends a command that never started. One that did is left alone. */
void launch_free(struct launch *launch);

int launch_pid(const struct launch *launch);
/* Lets the command exec. Returns once it has, or has failed to. */
MUST_CHECK struct error *launch_start(struct launch *launch);
/* The ticket that this first exec waits on. Later calls return 0. */
uint32_t launch_take_ticket(struct launch *launch);

/* Readable when the command has stopped, gone on or ended. Call launch_update() then. */
int launch_fd(const struct launch *launch);
void launch_update(struct launch *launch);
/* Accepts NULL. */
bool launch_is_running(const struct launch *launch);
/* For a command that has ended. `status` is as from wait(). Fails if the keeper was killed. */
MUST_CHECK struct error *launch_status(const struct launch *launch, int *status,
				       struct rusage *usage);

/* Passes a signal on, unless the command got it too. It was not pending yet at `arrived_after`. */
void launch_pass_on(struct launch *launch, const struct signalfd_siginfo *signal,
		    uint64_t arrived_after);
/* Whether the command has stopped since the last call of launch_stop_too(). */
bool launch_has_stopped(const struct launch *launch);
/* Stops us with the same signal, so that the shell sees it. Returns when either is continued. */
void launch_stop_too(struct launch *launch);

/* The environment that the user gave, for a child that has dropped its capabilities to exec with.
 */
char **launch_environment(void);
