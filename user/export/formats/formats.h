/* The formats of dump, and how one is chosen. */
#pragma once

#include "user/export/export_diff.h"

enum format_flag {
	FORMAT_BINARY = 1 << 0,		/* it must not be written to a terminal */
	FORMAT_SAMPLES = 1 << 1,	/* it can write job->profile in place of calls */
	FORMAT_ON_AND_OFF_CPU = 1 << 2, /* it holds every kind of sample at once */
	FORMAT_SAMPLE_TIME = 1 << 3,	/* it obeys --sample-time */
	FORMAT_TIMELINE = 1 << 4,	/* it shows job->slices beneath the calls */
	FORMAT_RECORDS = 1 << 5,	/* it lists calls, typed values and job->profile together */
	FORMAT_TIMED_SAMPLES = 1 << 8,	/* it writes job->timed; a timeline does so beside calls */
};

typedef void diff_writer(const struct export_diff *diff, const struct export_options *options,
			 struct output *output);

struct format_spec {
	const char *name; /* gives both --NAME and --format=NAME */
	void (*write)(struct export_job *job);
	unsigned flags;
	const char *help;	 /* NULL if there is no --NAME */
	const char *suffixes[2]; /* an output file with one of these needs no format option */
	diff_writer *write_diff; /* NULL if it cannot hold a diff */
};

/* The options of dump, their help and their completions all come from this table. */
extern const struct format_spec export_formats[];
extern const unsigned export_format_count;

/* These leave their errors in the job, its reader and its output, for the caller to collect. */
void export_text(struct export_job *job);
void export_chrome(struct export_job *job);
void export_perfetto(struct export_job *job);
void export_jsonl(struct export_job *job);
void export_cpuprofile(struct export_job *job);
void export_folded(struct export_job *job);
void export_graphviz(struct export_job *job);
void export_mermaid(struct export_job *job);
void export_pprof(struct export_job *job);
void export_svg(struct export_job *job);
void export_html(struct export_job *job);

diff_writer export_folded_diff;
diff_writer export_svg_diff;

/* Chooses the named format, else the one that the output file's suffix implies, else text. */
MUST_CHECK struct error *export_choose_format(const struct export_options *options,
					      const struct format_spec **out);
