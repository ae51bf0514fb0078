/* Starts, stops or ends the recording of calls and samples at a signal of --signal. */
#pragma once

#include "user/record/collect/trace_sink.h"

void signal_switches_fire(struct trace_sink *sink, int signal, uint64_t time);

/* Without --signal, samples go on while a trigger has switched the calls off. */
static inline bool signal_switches_drop_samples(const struct trace_sink *sink)
{
	return sink->signals->signals && (!sink->filters.enabled || sink->filters.finished);
}
