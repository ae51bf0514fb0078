/* How to sample. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DEFAULT_FREQUENCY 999
#define SLOW_FREQUENCY 99 /* of the sampler that runs beside the probes by default */
#define MAX_FREQUENCY 20000
#define MIN_STACK_BYTES (4 << 10)
#define MAX_STACK_BYTES (4 << 20)

struct sampling_options {
	bool call_graph;
	bool off_cpu;
	bool only_turns;      /* only the long turns of event loops are sampled */
	bool no_default;      /* --no-sample */
	unsigned frequency;   /* Hz; 0 if it was not given */
	uint64_t stack_bytes; /* how much of a stack is copied */
};

/* --freq and --off-cpu imply -g. */
static inline bool sampling_is_on(const struct sampling_options *options)
{
	return options->call_graph || options->off_cpu || options->frequency;
}

static inline unsigned sampling_frequency(const struct sampling_options *options)
{
	return options->frequency ? options->frequency : DEFAULT_FREQUENCY;
}
