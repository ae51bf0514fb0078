#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/cli/source.h"
#include "user/cli/strict.h"
#include "user/export/formats/formats.h"
#include "user/export/sample_slices.h"
#include "user/view/output/destination.h"

#define SAMPLE_FORMATS "--html, --svg, --flame-graph, --pprof, --cpuprofile or --perfetto"

/* Leaves `*out` NULL if the export is of calls and not of samples. */
static struct error *open_samples(const struct config *config, const struct format_spec *format,
				  struct sample_profile **out)
{
	struct trace_source source = source_of(config);

	source.samples.timed = format->flags & FORMAT_TIMED_SAMPLES;
	if ((format->flags & FORMAT_SAMPLES) || (source.samples.timed && source.samples.wanted))
		return sample_profile_new(&source, out);
	if (source.samples.wanted)
		return error_hint(error_new("this format holds calls and no samples"),
				  "choose " SAMPLE_FORMATS);
	return NULL;
}

static bool chooses_calls(const struct filter_options *filter)
{
	for (unsigned i = 0; filter->specs && i < filter->specs->len; i++) {
		if (strchr("FC", g_array_index(filter->specs, struct filter_spec, i).letter))
			return true;
	}
	return false;
}

/*
 * A list of records has calls and samples together, unless the options ask for one of them. In a
 * trace that has calls, the filters are for the calls, and a sample keeps its whole stack.
 */
static struct error *open_records(const struct config *config, struct reader **reader,
				  struct sample_profile **profile, bool *only_in_calls)
{
	struct trace_source source = source_of(config);
	struct reader_options options = config->reader;

	source.samples.timed = true;
	if (!source.samples.hidden)
		TRY(sample_profile_new(&source, profile));
	if (*profile && source.samples.wanted)
		return NULL;
	options.typed_values = true;
	options.shows_samples = options.no_notes = *profile;
	TRY(reader_new(config->directory, &config->filter, &options, reader));
	if (*profile || source.samples.hidden || !sample_file_mode(config->directory).sampled)
		return NULL;
	*only_in_calls = chooses_calls(&config->filter);
	source.filter = (struct filter_options){ .demangle = config->filter.demangle,
						 .folding = config->filter.folding };
	source.options.no_notes = source.samples.wanted = source.samples.beside_calls = true;
	return sample_profile_new(&source, profile);
}

static struct error *dump_records(const struct config *config, const struct format_spec *format,
				  const struct destination_options *where)
{
	AUTO(reader) struct reader *reader = NULL;
	AUTO(sample_profile) struct sample_profile *profile = NULL;
	AUTO(destination) struct destination *destination = NULL;
	struct export_job job = { .time_range = config->reader.time_range };

	TRY(open_records(config, &reader, &profile, &job.samples_only_in_calls));
	TRY(destination_new(where, &destination));
	job.reader = profile && !reader ? profile->reader : reader;
	job.profile = profile;
	job.output = destination_output(destination);
	format->write(&job);
	caveats_clear(&job.caveats);
	TRY(job.error);
	TRY(destination_commit(destination));
	strict_check(config, gaps_of_stream(job.reader) | (profile ? gaps_of_samples(profile) : 0));
	return NULL;
}

static struct error *open_calls(const struct config *config, const struct format_spec *format,
				struct reader **reader, struct sample_slices **slices)
{
	struct trace_source source = source_of(config);
	struct reader_options options = config->reader;

	options.shows_samples = (format->flags & FORMAT_TIMELINE) && !source.samples.hidden;
	TRY(reader_new(config->directory, &config->filter, &options, reader));
	if (options.shows_samples)
		TRY(sample_slices_new(*reader, &source, slices));
	if (!(format->flags & (FORMAT_SAMPLES | FORMAT_TIMED_SAMPLES)) && !source.samples.hidden &&
	    samples_were_asked_for(config->directory))
		notice("this format leaves out the samples in %s; " SAMPLE_FORMATS " can show them",
		       config->directory);
	return NULL;
}

static struct error *dump_diff(const struct config *config, const struct format_spec *format,
			       const struct destination_options *where)
{
	struct trace_source source = source_of(config);
	AUTO(export_diff) struct export_diff *diff = NULL;
	AUTO(destination) struct destination *destination = NULL;

	/* Plain text is only the default, unless the user has asked for it. */
	if (format == export_formats && !config->export.format)
		TRY(export_choose_format(&(struct export_options){ .format = "svg" }, &format));
	if (!format->write_diff)
		return error_hint(error_new("the format %s cannot hold a diff", format->name),
				  "choose --svg or --flame-graph, or use bputrace report --diff");
	TRY(export_diff_new(&source, &config->report, &diff));
	TRY(destination_new(where, &destination));
	format->write_diff(diff, &config->export, destination_output(destination));
	TRY(destination_commit(destination));
	strict_check(config, export_diff_gaps(diff));
	if (diff->samples)
		sample_profile_mention_rest(diff->samples->profiles[DIFF_COLUMN_OTHER]);
	else
		samples_mention(config->report.diff_directory);
	return NULL;
}

/* Returns NULL unless the format holds samples beside the calls, and the trace has some. */
static struct sample_profile *open_beside_calls(const struct config *config,
						const struct format_spec *format)
{
	struct trace_source source = source_of(config);
	struct sample_profile *profile = NULL;

	if (!(format->flags & FORMAT_TIMELINE) || !(format->flags & FORMAT_TIMED_SAMPLES) ||
	    source.samples.hidden)
		return NULL;
	/* A file that seems to have none may be corrupt, which only reading it shows. */
	source.samples.wanted = sample_file_mode(config->directory).sampled;
	source.samples.timed = source.samples.beside_calls = true;
	source.options.no_notes = true;
	/* It counts traced calls, and a sample's stack has many frames above those. */
	source.filter.depth = 0;
	AUTO(error) struct error *err = sample_profile_new(&source, &profile);

	if (err) {
		notice("the export has no samples: %s", error_text(err));
		strict_check(config, GAP_DAMAGE);
	}
	return profile;
}

struct error *command_dump(const struct config *config)
{
	const struct format_spec *format = NULL;
	AUTO(reader) struct reader *reader = NULL;
	AUTO(sample_slices) struct sample_slices *slices = NULL;
	AUTO(sample_profile) struct sample_profile *profile = NULL;
	AUTO(destination) struct destination *destination = NULL;
	struct destination_options where = { .path = config->export.output_path,
					     .trace_directory = config->directory,
					     .diff_directory = config->report.diff_directory,
					     .view = &config->view };

	TRY(export_choose_format(&config->export, &format));
	if (config->export.sample_ns && !(format->flags & FORMAT_SAMPLE_TIME))
		notice("--sample-time has an effect only on --flame-graph");
	if (config->report.diff_directory)
		return dump_diff(config, format, &where);
	where.binary = format->flags & FORMAT_BINARY;
	if (format->flags & FORMAT_RECORDS)
		return dump_records(config, format, &where);
	TRY(open_samples(config, format, &profile));
	if (!profile)
		TRY(open_calls(config, format, &reader, &slices));
	TRY(destination_new(&where, &destination));
	AUTO(sample_profile)
	struct sample_profile *beside = profile ? NULL : open_beside_calls(config, format);
	struct export_job job = { .reader = profile ? profile->reader : reader,
				  .profile = profile,
				  .slices = slices,
				  .timed = profile ?: beside,
				  .output = destination_output(destination),
				  .options = &config->export,
				  .view = &config->view,
				  .filter = &config->filter,
				  .directory = config->directory };

	format->write(&job);
	caveats_clear(&job.caveats);
	TRY(job.error);
	TRY(reader_take_error(job.reader));
	TRY(destination_commit(destination));
	strict_check(config, profile ? gaps_of_samples(profile) : gaps_of_stream(reader));
	if (beside && samples_were_asked_for(config->directory))
		strict_check(config, gaps_of_samples(beside));
	if (profile && !(format->flags & FORMAT_ON_AND_OFF_CPU))
		sample_profile_mention_rest(profile);
	else if (!profile && (format->flags & FORMAT_SAMPLES))
		samples_mention(config->directory);
	return NULL;
}
