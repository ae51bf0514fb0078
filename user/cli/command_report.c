#include "user/cli/commands.h"
#include "user/tui/tui.h"
#include "user/view/graph.h"
#include "user/view/html_page.h"
#include "user/view/report.h"

static struct trace_source source_of(const struct config *config)
{
	struct trace_source source = { config->directory, config->filter, config->reader };

	source.options.symbol_directory = config->record.symbol_directory;
	source.options.no_values = true;
	return source;
}

static struct report_options options_of(const struct config *config)
{
	struct report_options options = config->report;

	options.srcline = config->view.srcline;
	return options;
}

/* Prints whichever of the two is not NULL. The warnings come last, where they stay in sight. */
static struct error *print(const struct config *config, const struct report *report,
			   const struct graph *graph)
{
	g_autoptr(GString) colored = g_string_new(NULL);
	AUTO(output) struct output *output = output_new(&config->view);
	AUTO(output) struct output *draft = output_new_string(colored);
	bool html = config->report.format == REPORT_FORMAT_HTML;

	draft->color = config->view.color != COLOR_MODE_NEVER;
	if (report)
		report_print(report, html ? draft : output);
	else
		graph_print(graph, html ? draft : output);
	if (html) {
		output_flush(draft);
		html_page_print(output, colored->str);
	}
	TRY(output_finish(output));
	if (report)
		report_warn(report);
	else
		graph_warn(graph);
	return NULL;
}

struct error *command_report(const struct config *config)
{
	struct trace_source source = source_of(config);
	struct report_options options = options_of(config);
	AUTO(report) struct report *report = NULL;

	TRY(report_new(&source, &options, &report));
	return print(config, report, NULL);
}

struct error *command_graph(const struct config *config)
{
	struct trace_source source = source_of(config);
	struct report_options options = options_of(config);
	AUTO(graph) struct graph *graph = NULL;

	TRY(graph_new(&source, &options, config->operands[0], &graph));
	return print(config, NULL, graph);
}

struct error *command_tui(const struct config *config)
{
	struct trace_source source = source_of(config);
	struct report_options options = options_of(config);

	return tui_run(&source, &options);
}
