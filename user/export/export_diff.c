#include "user/export/export_diff.h"

#include "user/base/text.h"

void export_diff_free(struct export_diff *diff)
{
	if (!diff)
		return;
	graph_diff_free(diff->merged);
	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		call_graph_free(diff->graphs[side]);
		caveats_clear(&diff->jobs[side].caveats);
		if (!diff->samples)
			reader_free(diff->jobs[side].reader);
	}
	sample_pair_free(diff->samples);
	g_free(diff->scale_text);
	g_free(diff);
}

static struct error *read_side(struct export_diff *diff, enum diff_column side,
			       const struct trace_source *source, const char *directory)
{
	struct export_job *job = &diff->jobs[side];
	struct output never_stopped = { 0 };

	job->directory = directory;
	job->profile = diff->samples ? diff->samples->profiles[side] : NULL;
	if (job->profile)
		job->reader = job->profile->reader;
	else
		TRY(reader_new(directory, &source->filter, &source->options, &job->reader));
	job->output = &never_stopped;
	diff->graphs[side] = export_call_graph(job, FORKS_APART);
	job->output = NULL;
	return reader_take_error(job->reader);
}

struct error *export_diff_new(const struct trace_source *source,
			      const struct report_options *options, struct export_diff **out)
{
	AUTO(export_diff) struct export_diff *diff = g_new0(struct export_diff, 1);
	double scale = options->diff_scale > 0 ? options->diff_scale : 1;

	TRY(sample_pair_new(source, options, &diff->samples));
	TRY(read_side(diff, DIFF_COLUMN_BASE, source, source->directory));
	TRY(read_side(diff, DIFF_COLUMN_OTHER, source, options->diff_directory));
	if (diff->samples)
		scale = diff->samples->scale.factor;
	if (diff->samples || options->diff_scale > 0)
		diff->scale_text =
			scale_describe(diff->samples ? diff->samples->scale : scale_given(scale),
				       options->diff_directory);
	diff->merged = graph_diff_new(diff->graphs, diff->samples, scale);
	*out = TAKE(diff);
	return NULL;
}

char **export_diff_caveats(const struct export_diff *diff)
{
	GPtrArray *all = g_ptr_array_new();

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		g_auto(GStrv) caveats = export_caveats(&diff->jobs[side]);
		g_autofree char *directory = text_printable(diff->jobs[side].directory);

		for (char **caveat = caveats; *caveat; caveat++)
			g_ptr_array_add(all, g_strconcat(directory, ": ", *caveat, NULL));
	}
	g_ptr_array_add(all, NULL);
	return (char **)g_ptr_array_free(all, FALSE);
}

unsigned export_diff_gaps(const struct export_diff *diff)
{
	unsigned gaps = 0;

	for (const struct export_job *job = diff->jobs; job < diff->jobs + 2; job++)
		gaps |= job->profile ? gaps_of_samples(job->profile) : gaps_of_stream(job->reader);
	return gaps;
}
