#include "user/cli/live_view.h"

#include <signal.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/cli/commands.h"
#include "user/cli/script_view.h"
#include "user/filter/trigger.h"
#include "user/trace/read/sample_reader.h"
#include "user/view/estimates/estimate_tree.h"

#define DISPLAY_ACTIONS (ACTION_COLOR | ACTION_BACKTRACE | ACTION_TIME | ACTION_TRACE)

struct live_view {
	struct config config;
	struct script *script; /* or NULL */
	struct recorder_observer observer;
	struct trace_follower follower;
	/* Replays the files as they grow. A slow terminal must not hold up the collector. */
	GThread *printer;
	GMutex lock;
	GCond advanced;
	uint64_t complete_until;
	uint64_t printed_until;
	bool printer_ended;
};

static struct error *feed_script(struct live_view *view)
{
	struct config config = view->config;
	sigset_t all;

	/* Signals are the main thread's, and so is the recorder's raised priority. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	(void)!nice(SCRIPT_NICENESS);
	config.reader.follower = &view->follower;
	return script_view_feed(&config, view->script);
}

/*
 * Nobody would see what is recorded after that, unless it is kept for later. A launched command is
 * traced to its end whatever becomes of the script.
 */
static bool ends_with_script(const struct config *config)
{
	return config->record.pids && config->command->bit != CMD_RECORD;
}

static void *print_as_it_comes(void *context)
{
	struct live_view *view = context;
	struct error *err = view->script ? feed_script(view) : command_replay(&view->config);

	g_mutex_lock(&view->lock);
	view->printer_ended = true;
	g_mutex_unlock(&view->lock);
	return err;
}

static uint64_t wait_for_more(void *context)
{
	struct live_view *view = context;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->lock);

	while (view->complete_until == view->printed_until && view->complete_until != UINT64_MAX)
		g_cond_wait(&view->advanced, &view->lock);
	view->printed_until = view->complete_until;
	return view->printed_until;
}

static bool advance(void *context, uint64_t time)
{
	struct live_view *view = context;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->lock);

	view->complete_until = time;
	g_cond_signal(&view->advanced);
	if (!view->printer)
		view->printer = g_thread_new("printer", print_as_it_comes, view);
	if (view->script)
		return !ends_with_script(&view->config) ||
		       !(view->printer_ended || script_has_ended(view->script));
	return !view->printer_ended;
}

/* Strips a pattern down to its name, its module and the actions that affect the display. */
static char *display_trigger(const struct pattern_status *pattern)
{
	const char *suffix = pattern->text + strlen(pattern->name);
	g_auto(GStrv) words = g_strsplit_set(suffix, ",@", -1);
	GString *kept = g_string_new(pattern->name);

	g_string_append_printf(kept, "@%s", pattern->module ?: "");
	for (char **word = words; *word; word++) {
		struct rule rule = { 0 };
		bool is_action = false;

		error_free(trigger_parse(g_strstrip(*word), &rule, &is_action));
		if (rule.actions & pattern->actions & DISPLAY_ACTIONS)
			g_string_append_printf(kept, ",%s", *word);
	}
	return g_string_free(kept, FALSE);
}

/*
 * Keeps only the filters that affect the display. The recorder has applied the others, and applying
 * -D again would hide the deepest schedule events.
 */
static struct filter_options display_filter(const struct filter_options *recorded,
					    const struct selector *selector)
{
	struct filter_options filter = {
		.specs = ARRAY_NEW(struct filter_spec),
		.match = recorded->match,
		.demangle = recorded->demangle,
		.folding = recorded->folding,
		.min_time_ns = recorded->min_time_ns,
		/* -E overrides --no-event. */
		.no_event = recorded->no_event && !recorded->event_specs,
	};
	const struct pattern_status *pattern;

	for (size_t i = 0; selector && (pattern = selector_pattern(selector, i)); i++) {
		if (pattern->actions & DISPLAY_ACTIONS)
			g_array_append_vals(filter.specs,
					    &(struct filter_spec){ 'T', display_trigger(pattern) },
					    1);
	}
	return filter;
}

struct live_view *live_view_new(const struct config *config, const char *directory,
				struct script *script)
{
	struct live_view *view = g_new0(struct live_view, 1);
	AUTO(selector) struct selector *selector = NULL;

	/* The recorder reports a bad pattern. */
	error_free(selector_new(&config->filter, &selector));
	view->config = *config;
	view->config.directory = directory;
	view->config.operands = (char **)(config->operands + g_strv_length(config->operands));
	view->config.reader.symbol_directory = NULL;
	view->config.reader.no_notes = true;
	/* The whole trace is checked once it is closed. */
	view->config.strict = false;
	view->config.filter = display_filter(&config->filter, selector);
	view->config.report.samples.hidden = config->record.sampling.no_default;
	view->config.view.recording_has_roots =
		selector && (selector_actions(selector) & ACTION_FILTER);
	view->observer = (struct recorder_observer){ advance, view };
	view->follower = (struct trace_follower){ wait_for_more, view };
	view->script = script;
	if (script ? script_view_timing(config) == SCRIPT_WHILE_RECORDING
		   : config->record.pids && !config->record.nop)
		view->config.reader.follower = &view->follower;
	return view;
}

void live_view_free(struct live_view *view)
{
	if (!view)
		return;
	ARRAY_FOREACH (struct filter_spec, spec, view->config.filter.specs)
		g_free(spec->text);
	g_array_unref(view->config.filter.specs);
	g_free(view);
}

const struct recorder_observer *live_view_observer(const struct live_view *view)
{
	return view->config.reader.follower ? &view->observer : NULL;
}

static bool has_default_samples(const char *directory)
{
	AUTO(sample_reader) struct sample_reader *samples = NULL;

	if (!(sample_file_mode(directory).flags & SAMPLED_BY_DEFAULT))
		return false;
	AUTO(error) struct error *err = sample_reader_new(directory, DEMANGLE_NONE, &samples);

	return !err && sample_reader_recording(samples)->samples->len >= SUBSTANTIAL_SAMPLES;
}

struct error *live_view_finish_script(struct live_view *view, bool has_trace, int *exit_status)
{
	if (!view || !view->script || !has_trace)
		return NULL;
	advance(view, UINT64_MAX);
	struct error *err = script_wait(view->script, exit_status);

	error_keep_first(&err, g_thread_join(TAKE(view->printer)));
	return err;
}

struct error *live_view_finish(struct live_view *view, bool has_calls)
{
	if (view->printer) {
		advance(view, UINT64_MAX);
		TRY(g_thread_join(view->printer));
	}
	view->config.reader.follower = NULL;
	if (has_calls && view->config.view.live_report)
		TRY(command_report(&view->config));
	if (view->printer || !(has_calls || has_default_samples(view->config.directory)))
		return NULL;
	return command_replay(&view->config);
}
