#include "user/cli/script_view.h"

#include "user/base/text.h"
#include "user/cli/options/parse.h"
#include "user/cli/strict.h"
#include "user/script/contexts.h"
#include "user/view/model/caveats.h"
#include "user/view/model/sample_profile.h"

enum script_timing script_view_timing(const struct config *config)
{
	if (config->command->bit != CMD_SCRIPT || config->record.pids)
		return SCRIPT_WHILE_RECORDING;
	return config->script.records ? SCRIPT_AFTER_RECORDING : SCRIPT_ON_TRACE;
}

struct error *script_view_start(struct config *config, struct script **out)
{
	struct script_request request = { config->script.path, config->operands,
					  script_view_timing(config), config->filter.match };
	AUTO(script) struct script *script = NULL;

	if (!request.path)
		return error_hint(error_new("no script to run"), "name one with -S FILE.py");
	if (config->record.flight.ring_bytes || config->record.nop)
		return error_hint(error_new("%s leaves no trace for -S to follow",
					    config->record.nop ? "--nop" : "--ring"),
				  "leave one out; bputrace script -d DIR reads a snapshot");
	TRY(script_new(&request, &script));
	struct error *err = request.timing == SCRIPT_ON_TRACE
				    ? NULL
				    : config_add_script_options(config, script_options(script));

	if (err)
		return error_wrap(err, "the uftrace-option line of %s", request.path);
	script_begin_early(script);
	*out = TAKE(script);
	return NULL;
}

/* Wraps the recorder's follower, so that the script has everything before the reader waits. */
struct feed {
	const struct trace_follower *recorder;
	struct contexts *contexts;
	bool is_running;
};

static uint64_t flush_and_wait(void *context)
{
	struct feed *feed = context;

	if (feed->contexts)
		feed->is_running = contexts_flush(feed->contexts);
	return feed->is_running ? feed->recorder->wait(feed->recorder->context) : UINT64_MAX;
}

static struct error *send_trace(const struct config *config, struct script *script)
{
	struct feed feed = { config->reader.follower, .is_running = true };
	struct trace_follower follower = { flush_and_wait, &feed };
	struct reader_options options = config->reader;
	AUTO(reader) struct reader *reader = NULL;
	struct caveats caveats = { 0 };
	struct event event;

	options.typed_values = true;
	/* uftrace does not filter the events of a script, as it does those of replay. */
	options.events_everywhere = true;
	options.follower = feed.recorder ? &follower : NULL;
	TRY(reader_new(config->directory, &config->filter, &options, &reader));
	AUTO(contexts) struct contexts *contexts = feed.contexts = contexts_new(script, reader);

	while (feed.is_running && reader_next(reader, &event)) {
		feed.is_running = contexts_add(contexts, &event,
					       caveats_spans_loss(&caveats, &event) ? GAP_LOSS : 0);
		caveats_add(&caveats, &event);
	}
	/* A recording's own summary tells of what is incomplete. */
	if (feed.is_running && contexts_flush(contexts) && !feed.recorder) {
		caveats_warn(&caveats, reader, config->directory);
		strict_check(config, gaps_of_stream(reader));
		if (samples_were_asked_for(config->directory))
			notice("scripts get no samples; bputrace dump --jsonl has those of %s",
			       config->directory);
	}
	caveats_clear(&caveats);
	return feed.is_running ? reader_take_error(reader) : NULL;
}

struct error *script_view_feed(const struct config *config, struct script *script)
{
	struct error *err = send_trace(config, script);

	script_end_input(script, !err);
	return err;
}
