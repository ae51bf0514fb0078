/* What lifecycle.h, dispatch.h and suspension.h work on: the tasks, and where their records go. */
#pragma once

#include "user/record/collect/stack_dumps.h"
#include "user/record/collect/trace_sink.h"
#include "user/record/target/launch.h"

struct collector {
	struct tasks tasks;
	struct trace_sink sink;
	struct stack_dumps dumps;
	struct tracer *tracer;
	struct waits *waits;
	struct launch *launch;	/* NULL when attached */
	uint64_t armed_at;	/* 0 while BPF sends no hits */
	bool wants_live_stacks; /* for the open calls of running threads, or for --off-cpu */
};
