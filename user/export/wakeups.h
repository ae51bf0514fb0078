/* The arrows from a thread that wakes another. A viewer ties each end to a slice of its own. */
#pragma once

#include "user/export/export.h"

#define WAKING_NAME "linux:waking"
#define WOKEN_NAME "linux:woken"

struct wakers;
struct wakers *wakers_new(const struct reader *reader);
void wakers_free(struct wakers *wakers);
DEFINE_AUTO(wakers)

/*
 * The thread from which an arrow leads to the event, or NULL. One that is not in the trace is made
 * up, with the next free index, and sets `*is_new` the first time.
 */
const struct trace_task *wakers_find(struct wakers *wakers, const struct event *event,
				     bool *is_new);
