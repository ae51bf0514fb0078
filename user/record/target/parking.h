/*
 * The keeper's use of ptrace. It stops a thread that has spun in BPF for long, and holds a fork or
 * an exec, whose new address space has no probe to wait at. It detaches as soon as that is over.
 */
#pragma once

#include "user/record/target/remote_calls.h"

struct parking;

struct parking *parking_new(struct waits *waits, int tracer_pid);

/* A thread that cannot be seized, as under a debugger, goes on spinning. */
void parking_take(struct parking *parking, const struct wait_report *report);
/* Takes what wait4() said of any task. Returns whether that was a stop of ours. */
bool parking_handle(struct parking *parking, int tid, int status);
/* Lets go of the threads whose wait is over. Returns whether any still waits. */
bool parking_release(struct parking *parking);
/* Fills in the results. Returns false if the process has yet to stop at its exec. */
bool parking_make_calls(struct parking *parking, struct remote_calls *calls);
/* Before the keeper exits: undoes what would otherwise stay in the processes that it holds. */
void parking_finish(struct parking *parking);
