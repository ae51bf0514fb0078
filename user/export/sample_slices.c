#include "user/export/sample_slices.h"

#include "user/base/containers.h"
#include "user/view/estimates/estimate_tree.h"

struct track {
	const struct trace_task *task;
	GPtrArray *open; /* the functions of the open slices; NULL before the first */
	unsigned depth;	 /* of the outermost slice */
	uint64_t edge;	 /* the time of the thread's last event or sample */
	uint64_t end;	 /* where the open slices end, unless an event or a sample comes first */
};

struct sample_slices {
	struct sample_hanger *hanger;
	GArray *tracks; /* by task */
	GArray *ready;	/* struct event */
	unsigned next_ready;
	struct event held; /* it follows the samples before `held_due` */
	uint64_t held_due;
	bool is_holding;
	bool has_ended;
};

struct error *sample_slices_new(const struct reader *reader, const struct trace_source *source,
				struct sample_slices **out)
{
	struct sample_slices slices = { 0 };

	TRY(sample_hanger_new(reader, source, &slices.hanger));
	if (!slices.hanger)
		return NULL;
	slices.tracks = ARRAY_NEW(struct track);
	slices.ready = ARRAY_NEW(struct event);
	*out = g_memdup2(&slices, sizeof(slices));
	return NULL;
}

void sample_slices_free(struct sample_slices *slices)
{
	if (!slices)
		return;
	ARRAY_FOREACH (struct track, track, slices->tracks)
		g_clear_pointer(&track->open, g_ptr_array_unref);
	g_array_unref(slices->tracks);
	g_array_unref(slices->ready);
	sample_hanger_free(slices->hanger);
	g_free(slices);
}

/* For the track's innermost slice. */
static void add_edge(struct sample_slices *slices, const struct track *track, enum event_kind kind,
		     uint64_t time)
{
	unsigned level = track->open->len - 1;
	struct event event = { .kind = kind,
			       .task = track->task,
			       .function = track->open->pdata[level],
			       .time = time,
			       .depth = track->depth + level,
			       .indent = track->depth + level };

	g_array_append_val(slices->ready, event);
}

static void close_slices(struct sample_slices *slices, struct track *track, unsigned kept,
			 uint64_t time)
{
	while (track->open && track->open->len > kept) {
		add_edge(slices, track, EVENT_EXIT, time);
		g_ptr_array_set_size(track->open, (int)track->open->len - 1);
	}
}

/* A sample stands for the time around it, as far as the thread's events on either side. */
static void add_sample(struct sample_slices *slices, const struct hung_sample *sample)
{
	struct track *track = ARRAY_SLOT(struct track, slices->tracks, sample->task->index);
	uint64_t half = sample->weight_ns / 2, time = MAX(sample->time, track->edge);
	uint64_t start = MAX(time - MIN(time, half), track->edge);
	bool is_shown = hung_sample_adds_to_call(sample, sample_hanger_is_default(slices->hanger));
	unsigned depth = is_shown ? sample->depth : 0, shared = 0;

	track->task = sample->task;
	track->open = track->open ?: g_ptr_array_new();
	/* The clock jitters, so samples that nearly touch are neighbours. */
	if (track->open->len && start < track->end + half) {
		start = MIN(track->end, time);
		while (shared < MIN(depth, track->open->len) &&
		       track->open->pdata[shared] == sample->frames[shared])
			shared++;
	}
	close_slices(slices, track, shared, MIN(start, track->end));
	for (unsigned level = shared; level < depth; level++) {
		g_ptr_array_add(track->open, (void *)sample->frames[level]);
		add_edge(slices, track, EVENT_ENTRY, start);
	}
	track->edge = time;
	track->end = time + half;
}

static void add_event(struct sample_slices *slices, struct event *event)
{
	struct track *track = ARRAY_SLOT(struct track, slices->tracks, event->task->index);
	uint64_t start = event->time - (event->kind == EVENT_WAIT ? event->waited_ns : 0);

	/* A call that is still open at the end lasts at least until its last sample. */
	if (event->kind == EVENT_EXIT && event->made_up)
		event->time = MAX(event->time, track->edge);
	close_slices(slices, track, 0, MAX(MIN(start, track->end), track->edge));
	track->edge = MAX(track->edge, event->time);
	if (event->kind == EVENT_ENTRY || event->kind == EVENT_EXIT)
		track->depth = event->depth + (event->kind == EVENT_ENTRY);
	sample_hanger_add(slices->hanger, event);
	g_array_append_val(slices->ready, *event);
}

/* Returns false at the end. It may make no event ready. */
static bool advance(struct sample_slices *slices, struct export_job *job)
{
	struct hung_sample sample;

	if (!slices->is_holding && !slices->has_ended) {
		slices->is_holding = export_next(job, &slices->held);
		slices->has_ended = !slices->is_holding;
		slices->held_due = slices->has_ended
					   ? UINT64_MAX
					   : sample_hanger_due(slices->hanger, &slices->held);
	}
	if (!job->output->stopped &&
	    sample_hanger_next(slices->hanger, slices->held_due, &sample)) {
		add_sample(slices, &sample);
	} else if (slices->is_holding) {
		add_event(slices, &slices->held);
		slices->is_holding = false;
	} else {
		ARRAY_FOREACH (struct track, track, slices->tracks)
			close_slices(slices, track, 0, track->end);
		return slices->ready->len;
	}
	return true;
}

bool sample_slices_next(struct sample_slices *slices, struct export_job *job, struct event *event)
{
	while (slices->next_ready == slices->ready->len) {
		slices->next_ready = slices->ready->len = 0;
		if (!advance(slices, job))
			return false;
	}
	*event = g_array_index(slices->ready, struct event, slices->next_ready++);
	export_note_time(job, event->time);
	return true;
}

const struct trace_function *sample_slices_function(const struct sample_slices *slices,
						    unsigned index)
{
	const struct sampled_function *sampled =
		slices ? own_frames_at(sample_hanger_frames(slices->hanger), index) : NULL;

	return sampled ? &sampled->function : NULL;
}
