/* Sorts the timed samples into threads, for the formats that hold each sample. */
#pragma once

#include "user/export/export.h"

#define SLEEPS_TRACK_NAME "off the CPU"

struct sample_track {
	int pid;
	int tid;
	const char *name;
	uint64_t cpu_ns;
	/*
	 * These hold struct timed_sample, by time. The samples are of the profile's kind, and those
	 * of CPU time include the sleeps within turns. The sleeps are all time off the CPU.
	 */
	GArray *samples;
	GArray *sleeps;
};

struct sample_tracks {
	GPtrArray *tracks;
	uint64_t period_ns;
	uint64_t first_time;
	bool has_turn_sleeps;
};

enum sample_weights {
	SAMPLES_WEIGHTED,
	/*
	 * For a viewer that counts samples: each weighs one period. A long sleep becomes many, and
	 * short ones add up, so that each stack's count is within one of its time.
	 */
	SAMPLES_EQUAL,
};

/* It has no tracks if job->timed is NULL. */
struct sample_tracks *sample_tracks_new(const struct export_job *job, enum sample_weights weights);
void sample_tracks_free(struct sample_tracks *tracks);
DEFINE_AUTO(sample_tracks)

/* The trace's notes, and what a reader of the samples has to know. Free with g_strfreev(). */
char **sample_tracks_notes(const struct sample_tracks *tracks, const struct export_job *job);

/* A group's frames, outermost first, with those that mark a broken chain or a wait. */
const struct trace_function *const *marked_frames(const struct sample_group *group,
						  unsigned *depth);
/* The name of a sleep's slice, as in "blocked in handler /srv/app.js:42". For g_free(). */
char *sleep_name(const struct sample_group *group);
