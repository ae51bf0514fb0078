/* Reads the rings that stubs write, and hands their hits to the collector in the order of time. */
#pragma once

#include "user/record/stub/records.h"
#include "user/record/stub/state.h"

/* Reads all rings but `skipped`, which may be NULL, up to this time. */
void rings_read_until(struct stub_source *stubs, uint64_t time, const struct ring_reader *skipped);
/* Reads one ring up to a position. No hit is given a later time than `time`. */
void ring_read_to(struct stub_source *stubs, struct ring_reader *reader, uint64_t position,
		  uint64_t time);
/* Whether a ring holds so much that its writer would wake us. */
bool rings_are_filling(const struct stub_source *stubs);
