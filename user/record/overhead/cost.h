/* Estimates what tracing cost the target: its hits, and its waits for the tracer. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct recording;

struct cost_meter {
	uint64_t emulated_hits;
	uint64_t stepped_hits;
	uint64_t waited_ns;
	uint64_t counted_at;
	GArray *counted; /* uint32_t, by probe */
};

/* BPF's counts wrap around, so call this every so often. */
void cost_count_hits(struct recording *recording, uint64_t now);
/* Stores the estimate in the trace and the outcome. Call it once the probes are disarmed. */
void cost_close(struct recording *recording);
