/* Runs a recording from the moment its probes are placed until something ends it. */
#pragma once

#include "user/record/collect/lifecycle.h"
#include "user/record/overhead/monitor.h"
#include "user/record/target/stop_watcher.h"

/* The parts that the loop drives. They need not be ready before event_loop_attach() or _run(). */
struct event_loop_parts {
	struct collector *collector;
	struct stop_watcher *stop_watcher;	  /* or NULL */
	const struct recorder_observer *observer; /* or NULL */
};

struct event_loop;

/* Takes over the signals that end a recording, so call it before starting any thread. */
MUST_CHECK struct error *event_loop_new(struct event_loop_parts parts, struct event_loop **out);
/* Gives the signals back. */
void event_loop_free(struct event_loop *loop);

/* Call it before event_loop_attach() or _run(). */
void event_loop_set_monitor(struct event_loop *loop, struct monitor *monitor);
/* Before any probe is placed: obeys a signal to stop. Returns one that ends the recording, or 0. */
int event_loop_take_early_signals(struct event_loop *loop);
/* After a launched command is adopted: obeys those of --signal that came before BPF saw them. */
void event_loop_take_early_triggers(struct event_loop *loop);
/* Places the probes in running processes, and arms the tracer. A signal can cut that short. */
void event_loop_attach(struct event_loop *loop);
/* With a duration of 0 there is no limit. A failure is left in the outcome. */
void event_loop_run(struct event_loop *loop, uint64_t duration_ns);
/*
 * Once the probes are gone: waits for a launched command, or ends it if --duration is up. Returns
 * whether bputrace ended it.
 */
bool event_loop_await_command(struct event_loop *loop);
