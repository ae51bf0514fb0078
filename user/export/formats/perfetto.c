/* Perfetto's protobuf: the calls and events, with names interned as they first appear. */
#include "user/base/containers.h"
#include "user/export/annotations.h"
#include "user/export/extra_tracks.h"
#include "user/export/formats/formats.h"
#include "user/export/formats/perfetto_packets.h"
#include "user/export/formats/perfetto_samples.h"
#include "user/export/sample_slices.h"

/* The arrows of wake-ups count from 1. */
#define FIRST_REQUEST_FLOW (UINT64_C(1) << 56)
/* Sampled functions have indexes of their own, so their names are numbered apart. */
#define FIRST_SAMPLED_NAME (1U << 27)
/* Spans need not nest, so each has a track to itself while it lasts, beneath its thread's. */
struct span_track {
	uint64_t span;
	uint64_t uuid;
	uint64_t idle_since;
	unsigned task_index;
};

struct perfetto {
	struct export_job *job;
	GArray *interned;	 /* bool, by function: traced and sampled in turn */
	GHashTable *pids;	 /* the processes that have a track descriptor */
	GHashTable *busy_tracks; /* by span */
	GArray *idle_tracks;	 /* by task: a GSList of struct span_track */
	uint64_t span_tracks;
	struct extra_tracks *tracks;
	uint64_t arrows;
};

static void start_sequence(struct output *output)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	Perfetto__InternedName names[ANNOTATION_COUNT];
	Perfetto__InternedName *list[ANNOTATION_COUNT];

	for (int i = 0; i < ANNOTATION_COUNT; i++) {
		names[i] = perfetto_name(ID(i), annotation_names[i]);
		list[i] = &names[i];
	}
	interned.n_debug_annotation_names = ANNOTATION_COUNT;
	interned.debug_annotation_names = list;
	packet.interned_data = &interned;
	SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	perfetto_write_packet(output, EVENT_SEQUENCE, &packet);
}

/* `parent` is NULL for a track at the top level. */
static void write_named_track(struct output *output, uint64_t uuid, const char *name,
			      const struct trace_task *parent)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;

	track.name = (char *)name;
	if (parent)
		SET(track, parent_uuid, ID(parent->index));
	perfetto_write_track(output, uuid, &track);
}

static void describe_process(struct output *output, const struct trace_task *task)
{
	Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	char *command_line = (char *)task->session->command_line;

	SET(process, pid, task->pid);
	process.process_name = (char *)task->name;
	process.n_cmdline = command_line != NULL;
	process.cmdline = &command_line;
	track.process = &process;
	perfetto_write_track(output, PROCESS_TRACK(task->pid), &track);
}

static void describe_task(struct perfetto *perfetto, const struct trace_task *task)
{
	Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;

	/* The main thread names its process, if it is in the trace. */
	if (g_hash_table_add(perfetto->pids, KEY(task->pid)) || task->tid == task->pid)
		describe_process(perfetto->job->output, task);
	SET(thread, pid, task->pid);
	SET(thread, tid, task->tid);
	thread.thread_name = (char *)task->name;
	track.thread = &thread;
	perfetto_write_track(perfetto->job->output, ID(task->index), &track);
}

static void write_annotated(struct export_job *job, const struct event *event,
			    Perfetto__TrackEvent message, Perfetto__InternedData *interned)
{
	Perfetto__DebugAnnotation values[ANNOTATION_COUNT];
	Perfetto__DebugAnnotation *list[ANNOTATION_COUNT];
	struct annotations annotations = { 0 };

	if (!annotations_possible(job, event)) {
		perfetto_write_event(job->output, event->time, &message, interned);
		return;
	}
	annotations_add(&annotations, job, event);
	for (int i = 0; i < ANNOTATION_COUNT; i++) {
		if (!annotations.text[i])
			continue;
		perfetto__debug_annotation__init(&values[i]);
		SET(values[i], name_iid, ID(i));
		values[i].string_value = annotations.text[i];
		list[message.n_debug_annotations++] = &values[i];
	}
	message.debug_annotations = list;
	perfetto_write_event(job->output, event->time, &message, interned);
	annotations_clear(&annotations);
}

static uint64_t track_of_slice(struct perfetto *perfetto, const struct event *event)
{
	if (!depth_track_level(event))
		return ID(event->task->index);
	g_autofree char *name = NULL;
	uint64_t uuid = FIRST_DEPTH_TRACK + extra_tracks_deep(perfetto->tracks, event, &name);

	if (name)
		write_named_track(perfetto->job->output, uuid, name, event->task);
	return uuid;
}

static void write_entry(struct perfetto *perfetto, const struct event *event)
{
	Perfetto__TrackEvent begin = perfetto_event(track_of_slice(perfetto, event),
						    PERFETTO__TRACK_EVENT__TYPE__SLICE_BEGIN);
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	const struct trace_function *function = event->function;
	bool is_sampled = function->kind == FUNCTION_SAMPLED;
	bool *is_known = ARRAY_SLOT(bool, perfetto->interned, 2 * function->index + is_sampled);
	g_autofree char *text = *is_known ? NULL : slice_name(function);
	Perfetto__InternedName name =
		perfetto_name(ID(function->index + is_sampled * FIRST_SAMPLED_NAME), text);
	Perfetto__InternedName *names = &name;

	SET(begin, name_iid, name.iid);
	interned.n_event_names = 1;
	interned.event_names = &names;
	write_annotated(perfetto->job, event, begin, *is_known ? NULL : &interned);
	*is_known = true;
}

static void write_arrow(struct perfetto *perfetto, const struct event *event)
{
	bool is_new = false;
	const struct trace_task *waker = extra_tracks_waker(perfetto->tracks, event, &is_new);

	if (!waker)
		return;
	Perfetto__TrackEvent tail =
		perfetto_event(ID(waker->index), PERFETTO__TRACK_EVENT__TYPE__INSTANT);
	Perfetto__TrackEvent head =
		perfetto_event(ID(event->task->index), PERFETTO__TRACK_EVENT__TYPE__INSTANT);

	if (is_new)
		describe_task(perfetto, waker);
	perfetto->arrows++;
	tail.name = WAKING_NAME;
	head.name = WOKEN_NAME;
	tail.n_flow_ids = head.n_terminating_flow_ids = 1;
	tail.flow_ids = head.terminating_flow_ids = &perfetto->arrows;
	perfetto_write_event(perfetto->job->output, event_wakeup(event)->time, &tail, NULL);
	perfetto_write_event(perfetto->job->output, event->time, &head, NULL);
}

static void write_end(struct perfetto *perfetto, const struct event *event, uint64_t track)
{
	write_annotated(perfetto->job, event,
			perfetto_event(track, PERFETTO__TRACK_EVENT__TYPE__SLICE_END), NULL);
	if (event->details)
		write_arrow(perfetto, event);
}

static void write_wait(struct perfetto *perfetto, const struct event *wait)
{
	struct event entry, exit;

	export_wait_edges(wait, &entry, &exit);
	write_entry(perfetto, &entry);
	write_end(perfetto, &exit, track_of_slice(perfetto, &exit));
}

static uint64_t take_span_track(struct perfetto *perfetto, const struct event *begin)
{
	GSList **idle = ARRAY_SLOT(GSList *, perfetto->idle_tracks, begin->task->index);
	GSList *found = *idle;

	/* A begin may come late, after the ends of spans that overlap its own. */
	while (found && ((struct span_track *)found->data)->idle_since > begin->time)
		found = found->next;
	struct span_track *track = found ? found->data : g_new(struct span_track, 1);

	if (found) {
		*idle = g_slist_delete_link(*idle, found);
	} else {
		track->uuid = FIRST_SPAN_TRACK + perfetto->span_tracks++;
		track->task_index = begin->task->index;
		write_named_track(perfetto->job->output, track->uuid, "events", begin->task);
	}
	track->span = instant_span(begin);
	track->idle_since = begin->time;
	g_hash_table_insert(perfetto->busy_tracks, &track->span, track);
	return track->uuid;
}

static void end_span(struct perfetto *perfetto, struct event end)
{
	struct span_track *track = g_hash_table_lookup(perfetto->busy_tracks, &end.details->span);
	GSList **idle = ARRAY_SLOT(GSList *, perfetto->idle_tracks, track->task_index);

	g_hash_table_steal(perfetto->busy_tracks, &track->span);
	*idle = g_slist_prepend(*idle, track);
	/* A span whose end was not seen is drawn without a length. */
	if (end.details->named.ending == SPAN_END_UNSEEN)
		end.time = track->idle_since;
	track->idle_since = end.time;
	write_end(perfetto, &end, track->uuid);
}

static void write_named(struct export_job *job, const struct event *event,
			Perfetto__TrackEvent message)
{
	g_autofree char *name = instant_name(event);
	char *category = (char *)instant_category(event);
	uint64_t flow = FIRST_REQUEST_FLOW + (event->details ? event->details->named.flow : 0);

	/* Perfetto draws an arrow from each slice of a flow to the next. */
	message.n_flow_ids = flow != FIRST_REQUEST_FLOW;
	message.flow_ids = &flow;
	message.name = name;
	message.n_categories = category != NULL;
	message.categories = &category;
	write_annotated(job, event, message, NULL);
}

static void write_event(struct perfetto *perfetto, const struct event *event)
{
	uint64_t thread_track = ID(event->task->index);

	if (event->kind == EVENT_ENTRY)
		write_entry(perfetto, event);
	else if (event->kind == EVENT_EXIT)
		write_end(perfetto, event, track_of_slice(perfetto, event));
	else if (event->kind == EVENT_WAIT)
		write_wait(perfetto, event);
	else if (!instant_span(event))
		write_named(perfetto->job, event,
			    perfetto_event(thread_track, PERFETTO__TRACK_EVENT__TYPE__INSTANT));
	else if (event_phase_begins(event->details->named.phase))
		write_named(perfetto->job, event,
			    perfetto_event(take_span_track(perfetto, event),
					   PERFETTO__TRACK_EVENT__TYPE__SLICE_BEGIN));
	else
		end_span(perfetto, *event);
}

/* Writes the trace's notes as instants at its start. */
static void write_notes(struct export_job *job, const struct sample_tracks *samples)
{
	g_auto(GStrv) notes = sample_tracks_notes(samples, job);
	uint64_t start = job->events ? job->first_time : samples->first_time;
	Perfetto__TrackEvent note =
		perfetto_event(NOTES_TRACK, PERFETTO__TRACK_EVENT__TYPE__INSTANT);

	if (*notes)
		write_named_track(job->output, NOTES_TRACK, "bputrace notes", NULL);
	for (unsigned i = 0; (note.name = notes[i]); i++)
		perfetto_write_event(job->output, start, &note, NULL);
}

void export_perfetto(struct export_job *job)
{
	g_autoptr(GArray) interned = ARRAY_NEW(bool);
	g_autoptr(GHashTable) pids = table_new(NULL);
	g_autoptr(GHashTable) busy =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	g_autoptr(GArray) idle = ARRAY_NEW(GSList *);
	AUTO(extra_tracks) struct extra_tracks *tracks = extra_tracks_new(job->reader);
	struct perfetto perfetto = { .job = job,
				     .interned = interned,
				     .pids = pids,
				     .busy_tracks = busy,
				     .idle_tracks = idle,
				     .tracks = tracks };
	const struct trace_task *task;
	struct event event;

	start_sequence(job->output);
	reader_scan_tasks(job->reader);
	for (unsigned i = 0; (task = reader_task(job->reader, i)); i++)
		describe_task(&perfetto, task);
	while (!job->profile && export_next_with_samples(job, &event))
		write_event(&perfetto, &event);
	AUTO(sample_tracks) struct sample_tracks *samples = sample_tracks_new(job, SAMPLES_EQUAL);

	perfetto_write_samples(job, samples);
	write_notes(job, samples);
	for (unsigned i = 0; i < idle->len; i++)
		g_slist_free_full(g_array_index(idle, GSList *, i), g_free);
}
