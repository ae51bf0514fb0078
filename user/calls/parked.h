/*
 * Frames that a thread left without returning through them. If they were a fiber's, a later hit
 * continues them, perhaps on another thread. One per process.
 */
#pragma once

#include "user/calls/frame.h"

struct parked;

struct parked *parked_new(void);
void parked_free(struct parked *parked);
void parked_add(struct parked *parked, const struct frame *frames, unsigned count);
/* The frames that a hit on `probe` in the frame at `address` continues, or NULL. The caller owns
 * them. */
GArray *parked_take(struct parked *parked, const struct probe *probe, uint64_t address);
/* A new call uses this frame address, so frames parked there are dead. */
void parked_overwrite(struct parked *parked, uint64_t address);
