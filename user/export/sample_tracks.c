#include "user/export/sample_tracks.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/view/output/format.h"

/* How many more samples the sleeps may become. A pool of idle threads would make millions. */
#define ADDED_SAMPLES_MAX 1e6

static bool is_shown(const struct sample_profile *profile, const struct timed_sample *sample)
{
	enum sample_kind kind = sample->group->first->kind;

	return (kind == SAMPLE_ON_CPU || kind == SAMPLE_TURN_SLEEP) ==
	       (profile->kind == SAMPLE_ON_CPU);
}

static uint64_t choose_period(const struct sample_profile *profile)
{
	uint64_t period = NS_PER_MS;
	double total_ns = 0;

	if (profile->kind == SAMPLE_ON_CPU)
		period = MAX(NS_PER_SEC / MAX(profile->recording->frequency, 1), 1);
	ARRAY_FOREACH (const struct timed_sample, sample, profile->timed)
		total_ns += is_shown(profile, sample) ? sample->weight_ns : 0;
	while (total_ns / period > ADDED_SAMPLES_MAX + profile->timed->len)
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
	g_autoptr(GHashTable) by_tid = table_new(NULL);
	g_autoptr(GHashTable) remainders = table_new(g_free);

	tracks->tracks = g_ptr_array_new_with_free_func(track_free);
	if (!profile)
		return tracks;
	tracks->period_ns = choose_period(profile);
	ARRAY_FOREACH (const struct timed_sample, sample, profile->timed) {
		enum sample_kind kind = sample->group->first->kind;

		/* A sleep that ends where -r begins has no part in it. */
		if (!sample->weight_ns)
			continue;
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

static char *describe_period(const struct sample_tracks *tracks, enum sample_kind kind)
{
	g_autofree char *period = duration_text(tracks->period_ns);

	return g_strconcat("a sample stands for ", period, " of ", sample_kind_text(kind),
			   tracks->has_turn_sleeps ? ", or of a sleep if it ends in [blocked]" : "",
			   NULL);
}

char **sample_tracks_notes(const struct sample_tracks *tracks, const struct export_job *job)
{
	GPtrArray *notes = g_ptr_array_new();

	add_notes_of(notes, job->reader);
	if (job->timed) {
		char *caveat = sample_profile_caveat(job->timed);

		/* Only this reader knows if the file of samples is truncated. */
		add_notes_of(notes, job->timed->reader);
		if (caveat)
			g_ptr_array_add(notes, caveat);
		if (tracks->tracks->len)
			g_ptr_array_add(notes, describe_period(tracks, job->timed->kind));
	}
	g_ptr_array_add(notes, NULL);
	return (char **)g_ptr_array_free(notes, FALSE);
}

const struct trace_function *const *marked_frames(const struct sample_group *group, unsigned *depth)
{
	enum sample_kind kind = group->first->kind;

	*depth = group->lacks_callers + group->depth +
		 (kind == SAMPLE_RUNNABLE || kind == SAMPLE_TURN_SLEEP);
	return group->frames - group->lacks_callers;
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
