/* Follows samples and the turns of event loops, as a recording makes them or a trace holds them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "schema/sample_format.h"

/* Strings may hold any bytes. */
struct sample_frame_name {
	const char *symbol; /* as in the file: views demangle it */
	const char *object; /* the path of the shared object, or a name such as "[js]" */
	const char *script; /* or the source file of inlined code; else NULL */
	unsigned line;	    /* in the script, from 1; 0 if unknown */
	uint64_t offset;    /* of a static function in its object, which may have two of one name */
	unsigned column;    /* from 1, where it tells functions on one line apart; else 0 */
	unsigned flags;	    /* enum sample_frame_flag */
};

struct watched_sample {
	int tid;
	uint64_t turn_start; /* 0 outside a turn */
	uint64_t weight_ns;
	bool is_sleep;
	bool is_in_call; /* a traced call was open; never set from a trace */
	const struct sample_frame_name
		*frames; /* innermost first; equal strings have one address */
	size_t frame_count;
};

/* A turn comes after its samples. */
struct sample_watcher {
	/* Comes before any turn, and only if event loops are watched. */
	void (*begin)(void *context, const struct sample_wall_clock_record *clock);
	void (*sample)(void *context, const struct watched_sample *sample);
	void (*turn)(void *context, const struct sample_turn_record *turn);
	/* The turn has lasted for seconds, and goes on. It comes at growing intervals. */
	void (*lasting_turn)(void *context, const struct sample_turn_record *turn);
	void (*short_turns)(void *context, const struct sample_short_turns_record *turns,
			    const struct turn_count *counts, size_t length);
	void (*thread_end)(void *context, int tid);
	void *context;
};

static inline uint64_t turn_duration(const struct sample_turn_record *turn)
{
	return turn->end - turn->start - turn->waited_ns;
}
