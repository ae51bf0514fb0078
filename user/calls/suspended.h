/*
 * The frames that a process's threads left without returning through them. If they were a fiber's,
 * a later hit resumes them, perhaps on another thread.
 */
#pragma once

#include "user/calls/frame.h"

struct suspended;

struct suspended *suspended_new(void);
void suspended_free(struct suspended *suspended);
bool suspended_is_empty(const struct suspended *suspended);
void suspended_add(struct suspended *suspended, const struct frame *frames, unsigned count);
/*
 * The frames that a hit on `probe` in the frame at `address` continues, or NULL. The caller owns
 * them.
 */
GArray *suspended_take(struct suspended *suspended, const struct probe *probe, uint64_t address);
/* A new call uses this frame address, so frames suspended there are dead. */
void suspended_overwrite(struct suspended *suspended, uint64_t address);
