#include "user/cli/commands.h"
#include "user/cli/source.h"
#include "user/cli/strict.h"
#include "user/tui/tui.h"
#include "user/view/output/destination.h"
#include "user/view/output/html_page.h"
#include "user/view/text/graph.h"
#include "user/view/text/report.h"

/* Prints `report` or `graph`, whichever is not NULL. Warnings come last, so they stay on screen. */
static struct error *print(const struct config *config, const struct report *report,
			   const struct graph *graph)
{
	AUTO(destination) struct destination *destination = NULL;
	struct destination_options where = { .path = config->report.output_path,
					     .trace_directory = config->directory,
					     .diff_directory = config->report.diff_directory,
					     .view = &config->view };

	TRY(destination_new(&where, &destination));
	struct output *output = destination_output(destination);
	struct html_page *page = config->report.format == REPORT_FORMAT_HTML
					 ? html_page_new(output, config->view.color)
					 : NULL;

	if (page)
		output = html_page_draft(page);
	if (report)
		report_print(report, output);
	else
		graph_print(graph, output);
	html_page_free(page);
	TRY(destination_commit(destination));
	if (report)
		report_warn(report);
	else
		graph_warn(graph);
	strict_check(config, report ? report_gaps(report) : graph_gaps(graph));
	if (report && report_has_regression(report))
		strict_note_regression();
	return NULL;
}

struct error *command_report(const struct config *config)
{
	struct trace_source source = source_of(config);
	AUTO(report) struct report *report = NULL;

	TRY(report_new(&source, &config->report, &report));
	return print(config, report, NULL);
}

struct error *command_graph(const struct config *config)
{
	struct trace_source source = source_of(config);
	AUTO(graph) struct graph *graph = NULL;

	source.options.shows_samples = !source.samples.hidden;
	TRY(graph_new(&source, &config->report, config->operands[0], &graph));
	return print(config, NULL, graph);
}

struct error *command_tui(const struct config *config)
{
	struct trace_source source = source_of(config);

	source.options.shows_samples = !source.samples.hidden;
	TRY(strict_check_trace(config));
	return tui_run(&source, &config->report);
}
