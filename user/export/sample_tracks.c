#include "user/export/sample_tracks.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/view/output/format.h"

/* How many more samples the sleeps may become. A pool of idle threads would make millions. */
#define ADDED_SAMPLES_MAX 1e6

static const struct sample_frame blocked = { .function.name = "[blocked]", .object = "" };

static void place_samples(GArray *placed, const struct sample_profile *profile,
			  const GArray *samples)
{
	ARRAY_FOREACH (const struct sample, sample, samples) {
		struct timed_sample timed;

		timed.group = sample_profile_place(profile, sample, &timed.time, &timed.weight_ns);
		/* A sleep that ends where -r begins has no part in it. */
		if (timed.group && timed.weight_ns)
			g_array_append_val(placed, timed);
	}
}

static bool is_shown(const struct sample_profile *profile, const struct timed_sample *sample)
{
	enum sample_kind kind = sample->group->first->kind;

	return (kind == SAMPLE_ON_CPU || kind == SAMPLE_TURN_SLEEP) ==
	       (profile->kind == SAMPLE_ON_CPU);
}

static uint64_t choose_period(const struct sample_profile *profile, const GArray *samples)
{
	uint64_t period = NS_PER_MS;
	double total_ns = 0;

	if (profile->kind == SAMPLE_ON_CPU)
		period = MAX(NS_PER_SEC / MAX(profile->recording->frequency, 1), 1);
	ARRAY_FOREACH (const struct timed_sample, sample, samples)
		total_ns += is_shown(profile, sample) ? sample->weight_ns : 0;
	while (total_ns / period > ADDED_SAMPLES_MAX + samples->len)
		period *= 10;
	return period;
}

static void track_free(void *pointer)
{
	struct sample_track *track = pointer;

	g_array_unref(track->samples);
	g_array_unref(track->sleeps);
	g_free(track);
}

static struct sample_track *track_of(struct sample_tracks *tracks, GHashTable *by_tid,
				     const struct sample *sample)
{
	struct sample_track *track = g_hash_table_lookup(by_tid, KEY(sample->tid));

	/* In a long recording, another process may get a thread's id. */
	if (!track || track->pid != sample->pid) {
		track = g_new(struct sample_track, 1);
		*track = (struct sample_track){ sample->pid, sample->tid,
						.samples = ARRAY_NEW(struct timed_sample),
						.sleeps = ARRAY_NEW(struct timed_sample) };
		g_hash_table_insert(by_tid, KEY(sample->tid), track);
		g_ptr_array_add(tracks->tracks, track);
	}
	track->name = sample->thread_name;
	return track;
}

/* `remainders` has, by group, the time that has made no sample yet. */
static void add_equal_samples(GArray *samples, const struct timed_sample *sample, uint64_t period,
			      GHashTable *remainders)
{
	uint64_t *remainder = g_hash_table_lookup(remainders, sample->group);

	if (!remainder) {
		remainder = g_new(uint64_t, 1);
		*remainder = period / 2;
		g_hash_table_insert(remainders, (void *)sample->group, remainder);
	}
	uint64_t count = (*remainder + sample->weight_ns) / period;

	*remainder = (*remainder + sample->weight_ns) % period;
	for (uint64_t i = 0; i < count; i++) {
		struct timed_sample part = { sample->time + i * (sample->weight_ns / count), period,
					     sample->group };

		g_array_append_val(samples, part);
	}
}

static bool shows_as_slice(const struct filter_options *filter, enum sample_kind kind)
{
	return kind != SAMPLE_ON_CPU && !filter->no_sched &&
	       !(kind == SAMPLE_RUNNABLE && filter->no_sched_preempt);
}

struct sample_tracks *sample_tracks_new(const struct export_job *job, enum sample_weights weights)
{
	struct sample_tracks *tracks = g_new0(struct sample_tracks, 1);
	const struct sample_profile *profile = job->timed;
	g_autoptr(GArray) samples = ARRAY_NEW(struct timed_sample);
	g_autoptr(GHashTable) by_tid = table_new(NULL);
	g_autoptr(GHashTable) remainders = table_new(g_free);

	tracks->tracks = g_ptr_array_new_with_free_func(track_free);
	if (!profile)
		return tracks;
	place_samples(samples, profile, profile->recording->samples);
	place_samples(samples, profile, profile->recording->turn_sleeps);
	g_array_sort(samples, compare_leading_key);
	tracks->period_ns = choose_period(profile, samples);
	ARRAY_FOREACH (const struct timed_sample, sample, samples) {
		enum sample_kind kind = sample->group->first->kind;
		struct sample_track *track = track_of(tracks, by_tid, sample->group->first);

		tracks->first_time = tracks->first_time ?: sample->time;
		tracks->has_turn_sleeps |= kind == SAMPLE_TURN_SLEEP;
		track->cpu_ns += kind == SAMPLE_ON_CPU ? sample->weight_ns : 0;
		if (shows_as_slice(job->filter, kind))
			g_array_append_vals(track->sleeps, sample, 1);
		if (is_shown(profile, sample) && weights == SAMPLES_EQUAL)
			add_equal_samples(track->samples, sample, tracks->period_ns, remainders);
		else if (is_shown(profile, sample))
			g_array_append_vals(track->samples, sample, 1);
	}
	return tracks;
}

void sample_tracks_free(struct sample_tracks *tracks)
{
	if (!tracks)
		return;
	g_ptr_array_unref(tracks->tracks);
	g_free(tracks);
}

static void add_notes_of(GPtrArray *notes, const struct reader *reader)
{
	const char *note;

	for (unsigned i = 0; (note = reader_note(reader, i)); i++) {
		if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
			g_ptr_array_add(notes, g_strdup(note));
	}
}

char **sample_tracks_notes(const struct sample_tracks *tracks, const struct export_job *job)
{
	GPtrArray *notes = g_ptr_array_new();

	add_notes_of(notes, job->reader);
	if (job->timed) {
		g_autofree char *period = duration_text(tracks->period_ns);
		char *caveat = sample_profile_caveat(job->timed);

		/* Only this reader knows if the file of samples is truncated. */
		add_notes_of(notes, job->timed->reader);
		if (caveat)
			g_ptr_array_add(notes, caveat);
		if (tracks->tracks->len)
			g_ptr_array_add(
				notes,
				g_strdup_printf("a sample stands for %s of %s%s", period,
						sample_kind_text(job->timed->kind),
						tracks->has_turn_sleeps
							? ", or of a sleep if it ends in [blocked]"
							: ""));
	}
	g_ptr_array_add(notes, NULL);
	return (char **)g_ptr_array_free(notes, FALSE);
}

GPtrArray *marked_frames(const struct sample_group *group)
{
	GPtrArray *frames = g_ptr_array_sized_new(group->depth + 2);
	int end = (int)group->depth + (group->first->kind == SAMPLE_RUNNABLE);

	for (int level = -group->lacks_callers; level < end; level++)
		g_ptr_array_add(frames, (void *)group->frames[level]);
	if (group->first->kind == SAMPLE_TURN_SLEEP)
		g_ptr_array_add(frames, (void *)&blocked.function);
	return frames;
}

char *sleep_name(const struct sample_group *group)
{
	const struct trace_function *own = group->frames[0];

	for (unsigned i = 1; i < group->depth; i++) {
		if (sample_frame_of(group->frames[i])->origin <= sample_frame_of(own)->origin)
			own = group->frames[i];
	}
	return g_strconcat(group->first->kind == SAMPLE_RUNNABLE ? "waiting for a CPU" : "blocked",
			   " in ", function_label(own), NULL);
}
