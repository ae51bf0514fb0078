#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/cli/open_reader.h"
#include "user/export/destination.h"
#include "user/export/formats.h"

struct error *command_dump(const struct config *config)
{
	const struct format_spec *format = NULL;
	AUTO(reader) struct reader *reader = NULL;
	AUTO(destination) struct destination *destination = NULL;
	struct destination_options where = { .path = config->export.output_path,
					     .trace_directory = config->directory,
					     .view = &config->view };

	TRY(export_choose_format(&config->export, &format));
	if (config->export.sample_ns && format->write != export_folded)
		notice("--sample-time has an effect only on --flame-graph");
	where.binary = format->binary;
	TRY(open_reader(config, &reader));
	TRY(destination_new(&where, &destination));
	struct export_job job = { .reader = reader,
				  .output = destination_output(destination),
				  .options = &config->export,
				  .view = &config->view,
				  .filter = &config->filter,
				  .directory = config->directory };

	format->write(&job);
	caveats_clear(&job.caveats);
	TRY(job.error);
	TRY(reader_take_error(reader));
	return destination_commit(destination);
}
