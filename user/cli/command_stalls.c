#include "schema/turns.h"
#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/record/recorder.h"
#include "user/trace/read/turn_reader.h"
#include "user/view/stalls/stall_summary.h"
#include "user/view/stalls/stall_text.h"

/* A timer's interrupt is most of what watching costs, so the clock is no faster than it must be. */
#define SAMPLES_PER_STALL 4
#define MIN_FREQUENCY 199

struct printer {
	struct output *output;
	bool json;
	bool is_live;
};

static void print_stall(void *context, const struct stall *stall, bool lasts)
{
	const struct printer *printer = context;

	(printer->json ? stall_print_json : stall_print)(printer->output, stall, lasts);
	if (printer->is_live)
		output_flush(printer->output);
}

static bool has_reader(void *printer, G_GNUC_UNUSED uint64_t time)
{
	return !((const struct printer *)printer)->output->stopped;
}

static struct error *watch(const struct config *config, struct printer *printer,
			   const struct stall_finder *finder, struct recorder_result *result)
{
	g_autofree char *command_line = g_strjoinv(" ", config->argv);
	struct record_options options = config->record;

	options.sampling.only_turns = true;
	if (!options.sampling.frequency)
		options.sampling.frequency =
			CLAMP(SAMPLES_PER_STALL * NS_PER_SEC / finder->options.min_ns - 1,
			      MIN_FREQUENCY, DEFAULT_FREQUENCY);
	return recorder_run(
		&(struct recorder_request){
			.options = &options,
			.filter = &(struct filter_options){ .demangle = config->filter.demangle,
							    .folding = config->filter.folding },
			.command = config->operands,
			.command_line = command_line,
			.directory =
				config->directory == default_directory ? NULL : config->directory,
			.observer = &(struct recorder_observer){ has_reader, printer },
			.sample_watcher = &finder->watcher,
		},
		result);
}

/* The reader tells of damage and of the recording's notes. */
static struct error *read_trace(const struct config *config, const struct stall_finder *finder)
{
	AUTO(reader) struct reader *reader = NULL;

	TRY(reader_new(config->directory, &(struct filter_options){ 0 }, &config->reader, &reader));
	return turns_read(config->directory, &finder->watcher);
}

/* Beside JSON it goes to stderr, so that each line of the output is a stall. */
static void print_summary(const struct printer *printer, const struct stall_finder *finder)
{
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *aside = output_new_string(text);

	stall_summary_print(printer->json ? aside : printer->output, finder);
	output_flush(printer->output);
	output_flush(aside);
	g_printerr("%s", text->str);
}

static struct error *check_request(const struct config *config, bool is_live)
{
	if (config->filter.min_time_ns < LONG_TURN_NS)
		return error_hint(error_new("a stall lasts at least 1 ms"),
				  "give -t 1ms or more; a bare number is nanoseconds");
	if (!is_live && config->directory == default_directory &&
	    !g_file_test(default_directory, G_FILE_TEST_EXISTS))
		return error_hint(error_new("nothing to watch"),
				  "give -p PID or a command, or a recorded trace with -d DIR");
	return NULL;
}

struct error *command_stalls(const struct config *config, int *exit_status)
{
	bool is_live = config->record.pids || *config->operands;
	struct view_options view = { .color = config->view.color,
				     .no_pager = config->view.no_pager || is_live };

	TRY(check_request(config, is_live));
	AUTO(output) struct output *output = output_new(&view);
	struct printer printer = { output, config->report.format == REPORT_FORMAT_JSON, is_live };
	AUTO(stall_finder)
	struct stall_finder *finder = stall_finder_new(
		&(struct stall_finder_options){ config->filter.min_time_ns, config->filter.demangle,
						print_stall, &printer, config->filter.folding });
	struct recorder_result result = { 0 };
	AUTO(error)
	struct error *err =
		is_live ? watch(config, &printer, finder, &result) : read_trace(config, finder);
	AUTO(outcome) struct outcome *outcome = result.outcome;

	*exit_status = result.exit_status;
	if (err && !g_hash_table_size(finder->loops))
		return TAKE(err);
	print_summary(&printer, finder);
	if (outcome)
		outcome_print(outcome, true);
	if (outcome && outcome->has_shared_loops)
		notice("threads that take turns at one epoll instance, as Go's do, are left out: no one of them stalls it");
	else if (!g_hash_table_size(finder->loops))
		notice("no event loop turned: no thread came back from epoll, poll or select and waited there again");
	return err ? TAKE(err) : output_finish(output);
}
