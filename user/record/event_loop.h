/* Runs a recording from the moment its probes are placed until something ends it. */
#pragma once

#include "user/record/recorder.h"
#include "user/record/recording.h"

struct event_loop;

/* Takes over the signals that end a recording, so call it before starting any thread. */
MUST_CHECK struct error *event_loop_new(struct recording *recording,
					const struct recorder_observer *observer,
					struct event_loop **out);
/* Gives the signals back. */
void event_loop_free(struct event_loop *loop);

/* Whether a signal has asked to stop, for slow work before the loop runs. */
bool event_loop_interrupted(struct event_loop *loop);
/* Before any probe is placed: stops us if a signal has asked to. Returns one that ends us, or 0. */
int event_loop_take_early_signals(struct event_loop *loop);
/* A failure is left in the recording. */
void event_loop_run(struct event_loop *loop);
/* Once the probes are gone: waits for a launched command, or ends it if --duration is up. */
void event_loop_await_command(struct event_loop *loop);
/* Whether the command was ended by us. */
bool event_loop_timed_out(const struct event_loop *loop);
