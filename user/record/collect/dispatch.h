/* Reads the sources' records, and hands each to the part of the recorder that it concerns. */
#pragma once

#include "user/record/collect/lifecycle.h"

/* Handles the records made so far. Returns whether more are waiting. */
bool dispatch_drain(struct collector *collector);
/* Handles the last records of a tracer that was disarmed at `end`. */
void dispatch_rest(struct collector *collector, uint64_t end);
