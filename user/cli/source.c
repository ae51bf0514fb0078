#include "user/cli/source.h"

#include "user/view/model/sample_table.h"

static bool asks_for_samples(const struct report_options *options)
{
	const struct sample_choice *choice = &options->samples;
	const struct sample_layout *layout = &options->sample_layout;

	return choice->wanted || choice->off_cpu || choice->comms || choice->pids || choice->dsos ||
	       choice->symbols || layout->tree || layout->children || choice->no_children ||
	       layout->counts || layout->raw_period || layout->percent_limit > 0 ||
	       sample_keys_recognise(options->sort_keys);
}

struct trace_source source_of(const struct config *config)
{
	struct trace_source source = { config->directory, config->filter, config->reader,
				       config->report.samples };

	source.samples.wanted = asks_for_samples(&config->report);
	source.options.no_values = true;
	return source;
}
