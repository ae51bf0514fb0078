/* Perfetto's protobuf: one sequence of packets, with names interned as they first appear. */
#include <perfetto.pb-c.h>

#include "user/base/containers.h"
#include "user/export/annotations.h"

#define SEQUENCE_ID 1
#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2
#define PROCESS_TRACK(pid) (UINT64_C(1) << 32 | (uint32_t)(pid))
/* Perfetto keeps the id 0 for "none". */
#define ID(index) ((uint64_t)(index) + 1)

/* Sets an optional number. */
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

/* Protobuf messages concatenate, so each packet is a trace of its own. */
static void write_packet(struct output *output, Perfetto__TracePacket *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;

	SET(*packet, trusted_packet_sequence_id, SEQUENCE_ID);
	trace.n_packet = 1;
	trace.packet = &packet;
	size_t size = perfetto__trace__get_packed_size(&trace);
	g_autofree uint8_t *bytes = g_malloc(size);

	output_bytes(output, bytes, perfetto__trace__pack(&trace, bytes));
}

static Perfetto__InternedName interned_name(unsigned index, const char *text)
{
	Perfetto__InternedName name = PERFETTO__INTERNED_NAME__INIT;

	SET(name, iid, ID(index));
	name.name = (char *)text;
	return name;
}

static void start_sequence(struct output *output)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	Perfetto__InternedName names[ANNOTATION_COUNT];
	Perfetto__InternedName *list[ANNOTATION_COUNT];

	for (int i = 0; i < ANNOTATION_COUNT; i++) {
		names[i] = interned_name(i, annotation_names[i]);
		list[i] = &names[i];
	}
	interned.n_debug_annotation_names = ANNOTATION_COUNT;
	interned.debug_annotation_names = list;
	packet.interned_data = &interned;
	SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	write_packet(output, &packet);
}

static void write_track(struct output *output, uint64_t uuid, Perfetto__ProcessDescriptor *process,
			Perfetto__ThreadDescriptor *thread)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;

	SET(track, uuid, uuid);
	track.process = process;
	track.thread = thread;
	packet.track_descriptor = &track;
	write_packet(output, &packet);
}

static void describe_process(struct output *output, const struct trace_task *task)
{
	Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;
	char *command_line = (char *)task->session->command_line;

	SET(process, pid, task->pid);
	process.process_name = (char *)task->name;
	process.n_cmdline = command_line != NULL;
	process.cmdline = &command_line;
	write_track(output, PROCESS_TRACK(task->pid), &process, NULL);
}

static void describe_tasks(struct export_job *job)
{
	g_autoptr(GHashTable) pids = table_new(NULL);
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(job->reader, i)); i++) {
		Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;

		/* The main thread names its process, if it is in the trace. */
		if (g_hash_table_add(pids, KEY(task->pid)) || task->tid == task->pid)
			describe_process(job->output, task);
		SET(thread, pid, task->pid);
		SET(thread, tid, task->tid);
		thread.thread_name = (char *)task->name;
		write_track(job->output, ID(task->index), NULL, &thread);
	}
}

static void write_track_event(struct output *output, const struct event *event,
			      Perfetto__TrackEvent *track_event, Perfetto__InternedData *interned)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	SET(*track_event, track_uuid, ID(event->task->index));
	SET(packet, timestamp, event->time);
	SET(packet, sequence_flags, SEQUENCE_NEEDS_STATE);
	packet.track_event = track_event;
	packet.interned_data = interned;
	write_packet(output, &packet);
}

static void write_slice_edge(struct export_job *job, const struct event *event, bool is_new_name)
{
	Perfetto__TrackEvent edge = PERFETTO__TRACK_EVENT__INIT;
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	Perfetto__InternedName name = interned_name(event->function->index, event->function->name);
	Perfetto__InternedName *names = &name;
	Perfetto__DebugAnnotation values[ANNOTATION_COUNT];
	Perfetto__DebugAnnotation *list[ANNOTATION_COUNT];
	struct annotations annotations = { 0 };

	if (event->kind == EVENT_ENTRY) {
		SET(edge, type, PERFETTO__TRACK_EVENT__TYPE__SLICE_BEGIN);
		SET(edge, name_iid, name.iid);
	} else {
		SET(edge, type, PERFETTO__TRACK_EVENT__TYPE__SLICE_END);
	}
	annotations_add(&annotations, job, event);
	for (int i = 0; i < ANNOTATION_COUNT; i++) {
		if (!annotations.text[i])
			continue;
		perfetto__debug_annotation__init(&values[i]);
		SET(values[i], name_iid, ID(i));
		values[i].string_value = annotations.text[i];
		list[edge.n_debug_annotations++] = &values[i];
	}
	edge.debug_annotations = list;
	interned.n_event_names = 1;
	interned.event_names = &names;
	write_track_event(job->output, event, &edge, is_new_name ? &interned : NULL);
	annotations_clear(&annotations);
}

static void write_instant(struct output *output, const struct event *event)
{
	Perfetto__TrackEvent instant = PERFETTO__TRACK_EVENT__INIT;
	g_autofree char *name = instant_name(event);

	SET(instant, type, PERFETTO__TRACK_EVENT__TYPE__INSTANT);
	instant.name = name;
	write_track_event(output, event, &instant, NULL);
}

void export_perfetto(struct export_job *job)
{
	g_autoptr(GArray) interned = ARRAY_NEW(bool);
	struct event event;

	start_sequence(job->output);
	reader_scan_tasks(job->reader);
	describe_tasks(job);
	while (export_next(job, &event)) {
		if (event.kind == EVENT_ENTRY || event.kind == EVENT_EXIT) {
			bool *known = ARRAY_SLOT(bool, interned, event.function->index);

			write_slice_edge(job, &event, !*known);
			*known = true;
		} else {
			write_instant(job->output, &event);
		}
	}
}
