/* Reads the rings that stubs write, and hands their hits to the collector in the order of time. */
#pragma once

#include "user/record/stub/state.h"

struct ring_reader {
	struct stub_ring *ring;
	const __u64 *words;
	uint64_t size;
	uint64_t tail;
	uint64_t head; /* as last seen */
	struct thread *thread;
	uint8_t index;
};

/* Reads all rings but `skipped`, which may be NULL, up to this time. */
void rings_read_until(struct stub_source *stubs, uint64_t time, const struct ring_reader *skipped);
/* Reads one ring up to a position. No hit is given a later time than `time`. */
void ring_read_to(struct stub_source *stubs, struct ring_reader *reader, uint64_t position,
		  uint64_t time);
/* Whether a ring holds so much that its writer would wake us. */
bool rings_are_filling(const struct stub_source *stubs);
