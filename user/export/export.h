/* What the formats of dump share. Each format makes one pass over the reader's events. */
#pragma once

#include "user/export/export_options.h"
#include "user/view/model/caveats.h"
#include "user/view/model/sample_profile.h"
#include "user/view/output/output.h"

struct export_job {
	struct reader *reader;
	const struct sample_profile *profile; /* NULL if the export is of calls */
	struct sample_slices *slices;	      /* NULL unless a timeline has samples too */
	const struct sample_profile *timed;   /* that profile, or one beside the calls, or NULL */
	struct output *output;
	const struct export_options *options;
	const struct view_options *view;
	const struct filter_options *filter;
	const char *directory;
	/* These two are for FORMAT_RECORDS. The second is set if the filters chose calls. */
	const char *time_range;
	bool samples_only_in_calls;
	struct error *error; /* for an error that is neither the reader's nor the output's */

	/* These describe the events read so far. */
	uint64_t events;
	uint64_t first_time;
	uint64_t last_time;
	uint64_t open_calls;
	struct caveats caveats;
};

static inline void export_note_time(struct export_job *job, uint64_t time)
{
	if (job->events++ == 0 || time < job->first_time)
		job->first_time = time;
	job->last_time = MAX(job->last_time, time);
}

static inline void export_count(struct export_job *job, const struct event *event)
{
	export_note_time(job, event->time);
	job->open_calls += event->made_up && event->kind == EVENT_EXIT;
	caveats_add(&job->caveats, event);
}

/* Reads the next event. It skips a task's start, end and renaming, which exports show as tracks. */
static inline bool export_next(struct export_job *job, struct event *event)
{
	do {
		if (job->output->stopped || !reader_next(job->reader, event))
			return false;
	} while (event->kind == EVENT_INSTANT && g_str_has_prefix(event->text, "linux:task-"));
	export_count(job, event);
	return true;
}

/* Makes the entry and the exit of the slice that shows a wait for the tracer on a timeline. */
void export_wait_edges(const struct event *wait, struct event *entry, struct event *exit);

/* Whether a forked child's calls are roots, or go under inherited calls and can outlast them. */
enum fork_placement {
	FORKS_APART,
	FORKS_GRAFTED,
};

/* Builds the graph from the rest of the trace, or from job->profile if there is one. */
struct call_graph *export_call_graph(struct export_job *job, enum fork_placement forks);

/* A sentence for each way in which the events read are incomplete. Free with g_strfreev(). */
char **export_caveats(const struct export_job *job);

/* The traced program's base name, its command line and the date. Never NULL. */
const char *export_program(const struct export_job *job);
const char *export_command_line(const struct export_job *job);
const char *export_date(const struct export_job *job);

/* Defines `name` as the text of a source file. build.mk must list the file. */
#define EMBED_TEXT(name, path)                                                                  \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))
