#include "user/export/formats/chrome_samples.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/export/v8_profile.h"
#include "user/view/output/format.h"

/* Added to a thread's id, these give tids that are too high to be real. */
#define SAMPLES_TID 20000000U
#define SLEEPS_TID 30000000U
/* DevTools passes a chunk's samples as the arguments of one call, and those are limited. */
#define CHUNK_STEPS 10000
#define PROFILE_CATEGORY "disabled-by-default-v8.cpu_profiler"

struct writer {
	struct output *output;
	bool has_events;
	int pid;
	unsigned tid;
};

/* Leaves the event open after its name. */
static void begin_event(struct writer *writer, char phase, uint64_t time, const char *name)
{
	output_printf(writer->output,
		      "%s{\"ts\":%" PRIu64 ".%03u,\"ph\":\"%c\",\"pid\":%d,\"tid\":%u,\"name\":",
		      writer->has_events ? ",\n" : "", (uint64_t)(time / NS_PER_US),
		      (unsigned)(time % NS_PER_US), phase, writer->pid, writer->tid);
	output_json_string(writer->output, name);
	writer->has_events = true;
}

static void begin_thread(struct writer *writer, const struct sample_track *track,
			 unsigned tid_offset, const char *suffix)
{
	g_autofree char *name = g_strdup_printf("[%d] %s%s", track->tid, track->name, suffix);

	writer->pid = track->pid;
	writer->tid = track->tid + tid_offset;
	begin_event(writer, 'M', 0, "thread_name");
	output_text(writer->output, ",\"args\":{\"name\":");
	output_json_string(writer->output, name);
	output_text(writer->output, "}}");
}

/* Leaves the event open within its data. */
static void begin_profile_event(struct writer *writer, const struct v8_profile *profile,
				unsigned id, unsigned step, const char *name)
{
	begin_event(writer, 'P',
		    g_array_index(profile->steps, struct v8_step, step).time_us * NS_PER_US, name);
	output_printf(writer->output,
		      ",\"cat\":\"" PROFILE_CATEGORY "\",\"id\":\"%#x\",\"args\":{\"data\":{", id);
}

static void write_nodes(struct v8_profile *profile, struct output *output)
{
	for (unsigned number = V8_ROOT; number < profile->nodes->len; number++) {
		output_text(output, number == V8_ROOT ? "\"nodes\":[" : ",");
		v8_profile_begin_node(profile, output, number, NULL);
		if (number != V8_ROOT)
			output_printf(output, ",\"parent\":%u",
				      v8_profile_node(profile, number)->parent);
		output_char(output, '}');
	}
	output_text(output, "],");
}

static void write_instant(struct writer *writer, uint64_t time_us, const char *name)
{
	begin_event(writer, 'I', time_us * NS_PER_US, name);
	output_text(writer->output, ",\"cat\":\"samples\",\"s\":\"t\"}");
}

static void write_profile(struct writer *writer, const struct sample_track *track, unsigned id)
{
	AUTO(v8_profile) struct v8_profile *profile = v8_profile_new();
	struct output *output = writer->output;
	GArray *steps = profile->steps;

	ARRAY_FOREACH (const struct timed_sample, sample, track->samples)
		v8_profile_add_sample(profile, V8_ROOT, sample);
	v8_profile_finish(profile);
	uint64_t start_us = g_array_index(steps, struct v8_step, 0).time_us;

	/* DevTools shows only threads that have other events, and only the time that those span. */
	write_instant(writer, start_us, "samples begin");
	write_instant(writer, ARRAY_LAST(struct v8_step, steps)->time_us, "samples end");
	begin_profile_event(writer, profile, id, 0, "Profile");
	output_printf(output, "\"startTime\":%" PRIu64 "}}}", start_us);
	for (unsigned first = 0; first < steps->len; first += CHUNK_STEPS) {
		unsigned end = MIN(first + CHUNK_STEPS, steps->len);

		begin_profile_event(writer, profile, id, first, "ProfileChunk");
		output_text(output, "\"cpuProfile\":{");
		if (!first)
			write_nodes(profile, output);
		output_text(output, "\"samples\":");
		v8_profile_write_samples(profile, output, first, end);
		output_text(output, "},\"timeDeltas\":");
		v8_profile_write_deltas(profile, output, first, end);
		output_text(output, "}}}");
	}
}

static void write_sleep(struct writer *writer, const struct timed_sample *sleep)
{
	g_autofree char *name = sleep_name(sleep->group);

	begin_event(writer, 'X', sleep->time, name);
	output_printf(writer->output, ",\"cat\":\"samples\",\"dur\":%" PRIu64 ".%03u}",
		      (uint64_t)(sleep->weight_ns / NS_PER_US),
		      (unsigned)(sleep->weight_ns % NS_PER_US));
}

void chrome_write_samples(const struct export_job *job, const struct sample_tracks *tracks,
			  bool has_events)
{
	struct writer writer = { .output = job->output, .has_events = has_events };
	unsigned profiles = 0;

	POINTERS_FOREACH (const struct sample_track, track, tracks->tracks) {
		if (track->samples->len) {
			/* DevTools would hang each whole stack beneath the thread's open calls. */
			if (job->events)
				begin_thread(&writer, track, SAMPLES_TID, ", samples");
			else
				begin_thread(&writer, track, 0, "");
			write_profile(&writer, track, ++profiles);
		}
		if (track->sleeps->len)
			begin_thread(&writer, track, SLEEPS_TID, ", " SLEEPS_TRACK_NAME);
		ARRAY_FOREACH (const struct timed_sample, sleep, track->sleeps)
			write_sleep(&writer, sleep);
	}
}
