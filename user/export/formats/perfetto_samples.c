#include "user/export/formats/perfetto_samples.h"

#include "user/base/containers.h"
#include "user/export/annotations.h"
#include "user/export/formats/perfetto_packets.h"
#include "user/export/ids.h"

/* Each table numbers its keys from 1, and a key is written when it is first used. */
struct writer {
	struct output *output;
	GHashTable *mappings;	/* by path */
	GHashTable *frames;	/* by function */
	GHashTable *callstacks; /* by group */
	GHashTable *stack_texts;
};

/* Writes a packet with one element in one table of interned data. */
#define INTERN(writer, table, element)                                             \
	do {                                                                       \
		Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;       \
		Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;       \
		__auto_type only = &(element);                                     \
                                                                                   \
		data.n_##table = 1;                                                \
		data.table = &only;                                                \
		packet.interned_data = &data;                                      \
		perfetto_write_packet((writer)->output, SAMPLE_SEQUENCE, &packet); \
	} while (0)

static uint64_t mapping_id(struct writer *writer, const char *path)
{
	Perfetto__Mapping mapping = PERFETTO__MAPPING__INIT;

	if (!assign_id(writer->mappings, path, &mapping.iid))
		return mapping.iid;
	/* Perfetto puts a slash before each part, so the whole path can be one. */
	Perfetto__InternedName part = perfetto_name(mapping.iid, path + (*path == '/'));

	mapping.has_iid = true;
	mapping.n_path_string_ids = *path != '\0';
	mapping.path_string_ids = &part.iid;
	INTERN(writer, mapping_paths, part);
	INTERN(writer, mappings, mapping);
	return mapping.iid;
}

static uint64_t frame_id(struct writer *writer, const struct trace_function *function)
{
	Perfetto__Frame frame = PERFETTO__FRAME__INIT;

	if (!assign_id(writer->frames, function, &frame.iid))
		return frame.iid;
	Perfetto__InternedName name = perfetto_name(frame.iid, function_label(function));

	frame.has_iid = true;
	SET(frame, function_name_id, name.iid);
	SET(frame, mapping_id, mapping_id(writer, sample_frame_of(function)->object));
	/* It is required, but a trace keeps no addresses. The name tells frames apart. */
	SET(frame, rel_pc, 0);
	INTERN(writer, function_names, name);
	INTERN(writer, frames, frame);
	return frame.iid;
}

static uint64_t callstack_id(struct writer *writer, const struct sample_group *group)
{
	Perfetto__Callstack callstack = PERFETTO__CALLSTACK__INIT;

	if (!assign_id(writer->callstacks, group, &callstack.iid))
		return callstack.iid;
	unsigned depth;
	const struct trace_function *const *frames = marked_frames(group, &depth);
	g_autofree uint64_t *ids = g_new(uint64_t, depth);

	for (unsigned i = 0; i < depth; i++)
		ids[i] = frame_id(writer, frames[i]);
	callstack.has_iid = true;
	callstack.n_frame_ids = depth;
	callstack.frame_ids = ids;
	INTERN(writer, callstacks, callstack);
	return callstack.iid;
}

/* The timebase names the tracks of samples. */
static void start_sequence(struct writer *writer, enum sample_kind kind, uint64_t period_ns)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	Perfetto__TracePacketDefaults defaults = PERFETTO__TRACE_PACKET_DEFAULTS__INIT;
	Perfetto__PerfSampleDefaults sampling = PERFETTO__PERF_SAMPLE_DEFAULTS__INIT;
	Perfetto__Timebase timebase = PERFETTO__TIMEBASE__INIT;

	SET(timebase, period, period_ns);
	timebase.name = (char *)sample_kind_text(kind);
	sampling.timebase = &timebase;
	defaults.perf_sample_defaults = &sampling;
	packet.trace_packet_defaults = &defaults;
	SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	perfetto_write_packet(writer->output, SAMPLE_SEQUENCE, &packet);
}

static void write_sample(struct writer *writer, uint64_t time, Perfetto__PerfSample *sample)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	packet.perf_sample = sample;
	SET(packet, timestamp, time);
	SET(packet, sequence_flags, SEQUENCE_NEEDS_STATE);
	perfetto_write_packet(writer->output, SAMPLE_SEQUENCE, &packet);
}

/* Perfetto draws the timebase as a counter, which has to grow through the samples of all threads.
 */
static void write_samples(struct writer *writer, const struct sample_tracks *tracks)
{
	g_autoptr(GArray) all = ARRAY_NEW(struct timed_sample);
	uint64_t total_ns = 0;

	POINTERS_FOREACH (const struct sample_track, track, tracks->tracks)
		g_array_append_vals(all, track->samples->data, track->samples->len);
	g_array_sort(all, compare_leading_key);
	ARRAY_FOREACH (const struct timed_sample, timed, all) {
		Perfetto__PerfSample sample = PERFETTO__PERF_SAMPLE__INIT;

		SET(sample, pid, timed->group->first->pid);
		SET(sample, tid, timed->group->first->tid);
		SET(sample, callstack_iid, callstack_id(writer, timed->group));
		SET(sample, timebase_count, total_ns += timed->weight_ns);
		write_sample(writer, timed->time, &sample);
	}
}

/* The innermost frame comes first, as in the stack of a call. */
static char *describe_stack(const struct sample_group *group)
{
	GString *lines = g_string_new(NULL);
	unsigned depth;
	const struct trace_function *const *frames = marked_frames(group, &depth);

	while (depth--)
		g_string_append_printf(lines, "%s%s", function_label(frames[depth]),
				       depth ? "\n" : "");
	return g_string_free(lines, FALSE);
}

static void write_sleep(struct writer *writer, uint64_t uuid, const struct timed_sample *sleep)
{
	Perfetto__TrackEvent begin = perfetto_event(uuid, PERFETTO__TRACK_EVENT__TYPE__SLICE_BEGIN);
	Perfetto__TrackEvent end = perfetto_event(uuid, PERFETTO__TRACK_EVENT__TYPE__SLICE_END);
	Perfetto__DebugAnnotation stack = PERFETTO__DEBUG_ANNOTATION__INIT, *annotations = &stack;
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	bool is_new = assign_id(writer->stack_texts, sleep->group, &stack.string_value_iid);
	g_autofree char *name = sleep_name(sleep->group);
	g_autofree char *lines = is_new ? describe_stack(sleep->group) : NULL;
	Perfetto__InternedName text = perfetto_name(stack.string_value_iid, lines), *texts = &text;

	interned.n_debug_annotation_string_values = 1;
	interned.debug_annotation_string_values = &texts;
	stack.has_string_value_iid = true;
	SET(stack, name_iid, ID(ANNOTATION_STACK));
	begin.name = name;
	begin.n_debug_annotations = 1;
	begin.debug_annotations = &annotations;
	perfetto_write_event(writer->output, sleep->time, &begin, is_new ? &interned : NULL);
	perfetto_write_event(writer->output, sleep->time + sleep->weight_ns, &end, NULL);
}

static void write_sleeps(struct writer *writer, const struct sample_tracks *tracks,
			 const struct reader *reader)
{
	g_autoptr(GHashTable) thread_tracks = table_new(NULL);
	const struct trace_task *task;
	uint64_t uuid = FIRST_SLEEP_TRACK;

	for (unsigned i = 0; (task = reader_task(reader, i)); i++)
		g_hash_table_insert(thread_tracks, KEY(task->tid), KEY(ID(task->index)));
	POINTERS_FOREACH (const struct sample_track, track, tracks->tracks) {
		Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
		g_autofree char *name =
			g_strdup_printf("[%d] %s, " SLEEPS_TRACK_NAME, track->tid, track->name);

		if (!track->sleeps->len)
			continue;
		descriptor.name = name;
		descriptor.parent_uuid =
			(uintptr_t)g_hash_table_lookup(thread_tracks, KEY(track->tid));
		descriptor.has_parent_uuid = descriptor.parent_uuid != 0;
		perfetto_write_track(writer->output, ++uuid, &descriptor);
		ARRAY_FOREACH (const struct timed_sample, sleep, track->sleeps)
			write_sleep(writer, uuid, sleep);
	}
}

void perfetto_write_samples(const struct export_job *job, const struct sample_tracks *tracks)
{
	g_autoptr(GHashTable) mappings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) frames = table_new(NULL);
	g_autoptr(GHashTable) callstacks = table_new(NULL);
	g_autoptr(GHashTable) stack_texts = table_new(NULL);
	struct writer writer = { job->output, mappings, frames, callstacks, stack_texts };
	Perfetto__PerfSample loss = PERFETTO__PERF_SAMPLE__INIT;

	if (!tracks->tracks->len)
		return;
	start_sequence(&writer, job->timed->kind, tracks->period_ns);
	write_samples(&writer, tracks);
	write_sleeps(&writer, tracks, job->reader);
	/* Perfetto only sums these up, and warns of them. */
	SET(loss, kernel_records_lost, job->timed->lost);
	if (job->timed->lost)
		write_sample(&writer, tracks->first_time, &loss);
}
