/* Acts on the records in the ring. */
#pragma once

#include "user/record/recording.h"

/* Handles those made so far. Returns whether more are waiting. */
bool events_drain(struct recording *recording);
/* At the end: a thread reports what it lost with its next hit, and none will come. */
void events_collect_unsent_losses(struct recording *recording);
