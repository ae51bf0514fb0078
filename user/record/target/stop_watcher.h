/*
 * SIGSTOP gives bputrace no chance to take its probes out, and nothing governs them meanwhile. So a
 * small process continues a tracer that has been stopped for a second, just long enough for that.
 */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>

#include "user/base/error.h"

struct stop_watcher;

/* It forks, so call it before starting a thread or opening what the tracer alone should hold. */
MUST_CHECK struct error *stop_watcher_new(struct stop_watcher **out);
/* These accept NULL. */
void stop_watcher_free(struct stop_watcher *watcher);
/* Whether this SIGCONT only asks us to take the probes out and stop again. */
bool stop_watcher_has_sent(const struct stop_watcher *watcher, const struct signalfd_siginfo *info);
/* While it rests, because the probes are out, the watcher leaves a stopped tracer alone. */
void stop_watcher_rest(struct stop_watcher *watcher, bool rests);
