/* The perf events that run BPF at the start and the end of each page fault in user mode. */
#pragma once

#include "user/record/kernel/tracer.h"

struct fault_events *fault_events_new(const struct tracer_bpf *bpf);
void fault_events_free(struct fault_events *events);
DEFINE_AUTO(fault_events)

/* Covers the thread, and the threads and processes that it starts from now on. */
MUST_CHECK struct error *fault_events_add(struct fault_events *events, int tid);
void fault_events_pause(struct fault_events *events, bool paused);
