/* Hands each record in the ring to the part of the recorder that it concerns. */
#pragma once

#include "user/record/recording.h"

/* Handles those made so far. Returns whether more are waiting. */
bool dispatch_drain(struct recording *recording);
/* Handles the last ones, of a tracer that was disarmed at `end`. */
void dispatch_rest(struct recording *recording, uint64_t end);
