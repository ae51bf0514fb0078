/*
 * Starts a command, and keeps each of its forks and execs from running until its probes are in
 * place. A new address space has no probe to wait at, so this uses ptrace, for the length of that
 * one call. It is never used on a process that was attached to.
 */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#include "user/base/error.h"

/* Finds `name` as a shell would. `*path` is for g_free(). */
MUST_CHECK struct error *launch_find_program(const char *name, char **path, bool *is_script);

struct launch;

/* Forks a child that waits. Call it before changing signals, limits or priorities. */
MUST_CHECK struct error *launch_new(const char *path, char **argv, bool fixed_addresses,
				    struct launch **out);
/* Ends a child that never started. One that did is left alone. */
void launch_free(struct launch *launch);

int launch_pid(const struct launch *launch);
/* Lets the child exec. Returns once it has, or has failed to. */
MUST_CHECK struct error *launch_start(struct launch *launch);

/* Call it while the thread waits at a probe before a fork or an exec. */
void launch_watch_spawn(struct launch *launch, int tid);
/* Whether what this thread has just spawned will wait for launch_reap(). */
bool launch_is_watching(const struct launch *launch, int tid);
/* Call it on SIGCHLD. Runs `prepare` before it lets a stopped task go. */
void launch_reap(struct launch *launch, void (*prepare)(void *context), void *context);

bool launch_is_running(const struct launch *launch);
/* False while the command runs. `status` is as from wait(). */
bool launch_has_ended(const struct launch *launch, int *status, struct rusage *usage);
