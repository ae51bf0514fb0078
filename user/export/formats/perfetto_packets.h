/* The packets that Perfetto's calls and samples share, and the ids that they must not share. */
#pragma once

#include <perfetto.pb-c.h>

#include "user/view/output/output.h"

/* Each sequence of packets has its own interned ids. */
enum perfetto_sequence {
	EVENT_SEQUENCE = 1,
	SAMPLE_SEQUENCE,
};

#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2

/* Perfetto reserves the id 0 for "none". A task's track is the id of its index. */
#define ID(index) ((uint64_t)(index) + 1)
#define PROCESS_TRACK(pid) (UINT64_C(1) << 32 | (uint32_t)(pid))
#define FIRST_SPAN_TRACK (UINT64_C(2) << 32)
#define FIRST_DEPTH_TRACK (UINT64_C(3) << 32)
#define NOTES_TRACK (UINT64_C(4) << 32)
#define FIRST_SLEEP_TRACK (UINT64_C(5) << 32)

/* Sets an optional number. */
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

void perfetto_write_packet(struct output *output, enum perfetto_sequence sequence,
			   Perfetto__TracePacket *packet);
void perfetto_write_track(struct output *output, uint64_t uuid, Perfetto__TrackDescriptor *track);

Perfetto__InternedName perfetto_name(uint64_t id, const char *text);
Perfetto__TrackEvent perfetto_event(uint64_t track, Perfetto__TrackEvent__Type type);
/* Writes to the sequence of events. `interned` may be NULL. */
void perfetto_write_event(struct output *output, uint64_t time, Perfetto__TrackEvent *message,
			  Perfetto__InternedData *interned);
