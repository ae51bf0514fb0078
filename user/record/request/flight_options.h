/* How the flight recorder works. */
#pragma once

#include <stdint.h>

struct flight_options {
	uint64_t ring_bytes;	/* 0 to write everything to disk */
	unsigned max_snapshots; /* 0 if it was not given */
};

#define DEFAULT_MAX_SNAPSHOTS 10
