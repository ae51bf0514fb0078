#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/cli/source.h"
#include "user/cli/strict.h"
#include "user/view/model/sample_profile.h"
#include "user/view/output/html_page.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/info.h"
#include "user/view/text/replay.h"

/* Wraps the recorder's follower, to flush the output each time before the reader waits for more. */
struct flushing_follower {
	const struct trace_follower *recorder;
	struct replay *replay;
	struct output *output;
};

static uint64_t flush_and_wait(void *context)
{
	struct flushing_follower *follower = context;

	if (follower->replay) {
		replay_idle(follower->replay);
		if (follower->output->stopped)
			return UINT64_MAX;
	}
	uint64_t complete_until = follower->recorder->wait(follower->recorder->context);

	if (follower->replay)
		replay_update(follower->replay, complete_until);
	return complete_until;
}

/* Flushes the output even after an error, so that it comes before the error's message. */
static struct error *finish(struct output *output, struct error *err)
{
	AUTO(error) struct error *write_error = output_finish(output);

	return err ? err : TAKE(write_error);
}

struct error *command_replay(const struct config *config)
{
	struct flushing_follower flushing = { .recorder = config->reader.follower };
	struct trace_follower follower = { flush_and_wait, &flushing };
	struct config own = *config;
	AUTO(reader) struct reader *reader = NULL;
	AUTO(replay) struct replay *replay = NULL;

	if (flushing.recorder) {
		own.reader.follower = &follower;
		own.view.no_pager = true;
	}
	own.reader.shows_samples = !own.report.samples.hidden;
	TRY(reader_new(own.directory, &own.filter, &own.reader, &reader));
	AUTO(output) struct output *screen = output_new(&own.view);
	AUTO(html_page)
	struct html_page *page = own.report.format == REPORT_FORMAT_HTML
					 ? html_page_new(screen, own.view.color)
					 : NULL;
	struct output *output = page ? html_page_draft(page) : screen;
	struct trace_source source = source_of(&own);

	TRY(replay_new(reader, output, &own.view, &source, &replay));
	flushing.replay = replay;
	flushing.output = output;
	unsigned damage_count = damage_print(output, reader, 0);
	struct error *err = replay_run(replay);

	damage_print(output, reader, damage_count);
	html_page_free(TAKE(page));
	TRY(finish(screen, err));
	strict_check(config, gaps_of_stream(reader));
	/* Only live sets no_notes, and it needs no hint because it reports the samples next. */
	if (!config->reader.no_notes && !reader_function(reader, 0) &&
	    samples_were_asked_for(config->directory))
		notice("%s has samples and no calls; bputrace report -g shows them",
		       config->directory);
	return NULL;
}

struct error *command_info(const struct config *config)
{
	struct reader_options quiet = config->reader;
	AUTO(reader) struct reader *reader = NULL;

	quiet.no_notes = true;
	/* With --symbols a wrong name is an error, and needs no warning as well. */
	if (config->view.list_symbols)
		quiet.program = NULL;
	TRY(strict_check_trace(config));
	TRY(reader_new(config->directory, &config->filter, &quiet, &reader));
	AUTO(output) struct output *output = output_new(&config->view);

	if (config->view.list_symbols)
		TRY(info_print_symbols(reader, output, config->reader.program,
				       config->filter.demangle));
	else if (config->view.list_tasks)
		info_print_tasks(reader, output);
	else
		info_print_summary(reader, output);
	return finish(output, reader_take_error(reader));
}
