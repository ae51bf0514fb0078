#include <inttypes.h>

#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/cli/live_view.h"
#include "user/cli/script_view.h"
#include "user/cli/strict.h"
#include "user/cli/summary.h"
#include "user/record/recorder.h"
#include "user/view/stalls/stall_summary.h"
#include "user/view/text/info.h"

static struct error *print_times(const char *directory)
{
	AUTO(reader) struct reader *reader = NULL;

	TRY(reader_new(directory, &(struct filter_options){ 0 },
		       &(struct reader_options){ .no_notes = true }, &reader));
	AUTO(output) struct output *output = output_new(&(struct view_options){ .no_pager = true });

	info_print_times(reader, output);
	return output_finish(output);
}

static struct error *record(const struct config *config, const char *directory,
			    const struct recorder_observer *observer,
			    const struct stall_finder *finder, struct recorder_result *result)
{
	g_autofree char *command_line = g_strjoinv(" ", config->argv);
	struct record_options options = config->record;

	options.source_lines |= config->view.srcline;
	return recorder_run(&(struct recorder_request){ &options, &config->filter, config->operands,
							command_line, directory,
							.observer = observer,
							.sample_watcher = &finder->watcher },
			    result);
}

static struct stall_finder *new_finder(const struct config *config)
{
	return stall_finder_new(&(struct stall_finder_options){
		DEFAULT_STALL_NS, .demangle = config->filter.demangle,
		.folding = config->filter.folding });
}

/* Samples that show the program at work need no hint on where to find it. */
static bool expects_no_calls(const struct config *config, const struct stall_finder *finder)
{
	return config->record.nop || stall_summary_tells_time(finder);
}

static void print_counts(const struct outcome *outcome, const char *directory)
{
	if (outcome->calls || (!outcome->only_samples && !outcome->events))
		notice("%" PRIu64 " calls recorded in %s", outcome->calls, directory);
	if (outcome->events)
		notice("%" PRIu64 " events recorded in %s", outcome->events, directory);
	if (outcome->samples)
		notice("%" PRIu64 " samples recorded in %s", outcome->samples, directory);
}

/* Checks the trace for --strict. It uses no filters, because the recorder has applied them. */
static struct error *check_recording(const struct config *config, const char *directory)
{
	return strict_check_trace(
		&(struct config){ .directory = directory, .strict = config->strict });
}

static struct error *record_and_keep(const struct config *config, struct script *script,
				     int *exit_status)
{
	AUTO(live_view)
	struct live_view *view = script ? live_view_new(config, config->directory, script) : NULL;
	struct recorder_result result = { 0 };
	AUTO(stall_finder) struct stall_finder *finder = new_finder(config);
	struct error *err = record(config, config->directory,
				   view ? live_view_observer(view) : NULL, finder, &result);
	AUTO(outcome) struct outcome *outcome = result.outcome;
	struct error *script_error = live_view_finish_script(view, outcome, &result.exit_status);

	if (print_summary(outcome, expects_no_calls(config, finder), err) && isatty(STDERR_FILENO))
		print_counts(outcome, config->directory);
	stall_summary_notify(finder);
	*exit_status = result.exit_status;
	error_keep_first(&err, script_error);
	if (!err && config->show_times)
		err = print_times(config->directory);
	return err ?: check_recording(config, config->directory);
}

struct error *command_record(const struct config *given, int *exit_status)
{
	struct config config = *given;
	AUTO(script) struct script *script = NULL;

	if (config.script.path || config.script.records)
		TRY(script_view_start(&config, &script));
	return record_and_keep(&config, script, exit_status);
}

struct error *command_script(const struct config *given, int *exit_status)
{
	if (given->script.records)
		return command_record(given, exit_status);
	struct config config = *given;
	AUTO(script) struct script *script = NULL;

	TRY(script_view_start(&config, &script));
	struct error *err = script_view_feed(&config, script);

	error_keep_first(&err, script_wait(script, exit_status));
	return err;
}

/* The filters were meant for the traced calls, so the report of samples ignores them. */
static struct error *report_samples(const struct config *config, const char *directory)
{
	struct config shown = *config;

	shown.directory = directory;
	shown.filter = (struct filter_options){ .demangle = config->filter.demangle,
						.folding = config->filter.folding };
	shown.reader.symbol_directory = NULL;
	shown.reader.no_notes = true;
	shown.report.samples.wanted = true;
	return command_report(&shown);
}

static struct error *record_and_show(const struct config *config, const char *directory,
				     struct script *script, int *exit_status)
{
	AUTO(live_view) struct live_view *view = live_view_new(config, directory, script);
	struct recorder_result result = { 0 };
	AUTO(stall_finder) struct stall_finder *finder = new_finder(config);
	AUTO(error)
	struct error *err = record(config, directory, live_view_observer(view), finder, &result);
	AUTO(outcome) struct outcome *outcome = result.outcome;
	AUTO(error)
	struct error *view_error = live_view_finish_script(view, outcome, &result.exit_status);

	error_keep_first(&view_error,
			 live_view_finish(view, outcome && (outcome->calls || outcome->events)));
	if (outcome && outcome->samples && !view_error)
		view_error = report_samples(config, directory);
	if (!err && !view_error && config->show_times)
		view_error = print_times(directory);
	if (!err && !view_error)
		view_error = check_recording(config, directory);
	print_summary(outcome, expects_no_calls(config, finder), err);
	stall_summary_notify(finder);
	*exit_status = result.exit_status;
	return err ? TAKE(err) : TAKE(view_error);
}

struct error *command_live(const struct config *given, int *exit_status)
{
	struct config config = *given;
	AUTO(script) struct script *script = NULL;

	if (config.script.path)
		TRY(script_view_start(&config, &script));
	if (config.directory != default_directory)
		return record_and_show(&config, config.directory, script, exit_status);
	g_autoptr(GError) failure = NULL;
	g_autofree char *directory = g_dir_make_tmp("bputrace-XXXXXX", &failure);

	if (!directory)
		return error_hint(error_new("%s", failure->message),
				  "set TMPDIR, or name a place for the trace with -d");
	AUTO(error) struct error *err = record_and_show(&config, directory, script, exit_status);
	AUTO(error) struct error *removal = trace_directory_remove(directory);

	return err ? TAKE(err) : TAKE(removal);
}
