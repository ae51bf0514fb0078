/* Takes the probes out while bputrace is stopped, and marks that gap in the trace. */
#pragma once

#include "user/record/collect/collector.h"

/* Returns once no probe is left, with the open calls closed and marked. */
void suspension_begin(struct collector *collector);
/* Once the probes are back and armed: ends the gap, and asks for the threads' stacks again. */
void suspension_end(struct collector *collector);
