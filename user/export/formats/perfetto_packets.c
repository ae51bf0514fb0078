#include "user/export/formats/perfetto_packets.h"

/* Concatenated protobuf messages merge, so each packet is written as a Trace of its own. */
void perfetto_write_packet(struct output *output, enum perfetto_sequence sequence,
			   Perfetto__TracePacket *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;

	SET(*packet, trusted_packet_sequence_id, sequence);
	trace.n_packet = 1;
	trace.packet = &packet;
	size_t size = perfetto__trace__get_packed_size(&trace);
	g_autofree uint8_t *bytes = g_malloc(size);

	output_bytes(output, bytes, perfetto__trace__pack(&trace, bytes));
}

void perfetto_write_track(struct output *output, uint64_t uuid, Perfetto__TrackDescriptor *track)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	SET(*track, uuid, uuid);
	packet.track_descriptor = track;
	perfetto_write_packet(output, EVENT_SEQUENCE, &packet);
}

Perfetto__InternedName perfetto_name(uint64_t id, const char *text)
{
	Perfetto__InternedName name = PERFETTO__INTERNED_NAME__INIT;

	SET(name, iid, id);
	name.name = (char *)text;
	return name;
}

Perfetto__TrackEvent perfetto_event(uint64_t track, Perfetto__TrackEvent__Type type)
{
	Perfetto__TrackEvent message = PERFETTO__TRACK_EVENT__INIT;

	SET(message, track_uuid, track);
	SET(message, type, type);
	return message;
}

void perfetto_write_event(struct output *output, uint64_t time, Perfetto__TrackEvent *message,
			  Perfetto__InternedData *interned)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	SET(packet, timestamp, time);
	SET(packet, sequence_flags, SEQUENCE_NEEDS_STATE);
	packet.track_event = message;
	packet.interned_data = interned;
	perfetto_write_packet(output, EVENT_SEQUENCE, &packet);
}
