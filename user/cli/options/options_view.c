/* The options that control how a trace is displayed. */
#include "user/base/units.h"
#include "user/cli/options/tables.h"
#include "user/trace/common/time_range.h"
#include "user/view/text/replay_fields.h"

#define CMD_REPLAYS (CMD_LIVE | CMD_REPLAY)
#define MAX_COLUMN_OFFSET 1000

#define KERNEL_OPTION(option)               \
	UNSUPPORTED(                        \
		option, 0, NULL, CMD_VIEWS, \
		"for the calls that -k recorded, give -F .@kernel; for uftrace's, use uftrace")

static struct error *parse_color(const struct option_spec *spec, const char *text, void *field)
{
	if (g_strv_contains((const char *const[]){ "on", "y", "true", "1", "always", NULL }, text))
		text = "yes";
	if (g_strv_contains((const char *const[]){ "off", "n", "false", "0", "never", NULL }, text))
		text = "no";
	return parse_choice(spec, text, field);
}

/* These two check their values early, so that live does not record first and fail afterwards. */
static struct error *parse_fields(const struct option_spec *spec, const char *text, void *field)
{
	TRY(replay_fields_check(text));
	return parse_text(spec, text, field);
}

static struct error *parse_range(const struct option_spec *spec, const char *text, void *field)
{
	struct time_range range;

	TRY(time_range_parse(text, &range));
	return parse_text(spec, text, field);
}

static struct error *parse_column_offset(G_GNUC_UNUSED const struct option_spec *spec,
					 const char *text, void *field)
{
	uint64_t offset;

	TRY(units_parse_count(text, 0, MAX_COLUMN_OFFSET, &offset));
	*(unsigned *)field = offset;
	return NULL;
}

const struct option_spec view_option_table[] = {
	OPTION("time-range", 'r', "START~STOP", CMD_VIEWS, parse_range, reader.time_range,
	       "show only this stretch: timestamps, or with units time since the first call"),
	OPTION("tid", 0, "TID", CMD_VIEWS, parse_list, reader.tids,
	       "show only these threads (TID,TID,...)"),
	OPTION("output-fields", 'f', "FIELDS", CMD_REPLAYS, parse_fields, view.fields,
	       "columns: duration, wait, tid, addr, time, delta, elapsed, task, module; + adds"),
	FLAG("flat", 0, CMD_REPLAYS, view.flat, "print one plain line a record"),
	FLAG("no-merge", 0, CMD_REPLAYS, view.no_merge,
	     "print a leaf's entry and exit on two lines"),
	FLAG("no-comment", 0, CMD_REPLAYS, view.no_comment, "leave out the comments after calls"),
	FLAG("no-callsite", 0, CMD_REPLAYS, view.no_callsite,
	     "leave out where calls were made from"),
	FLAG("column-view", 0, CMD_REPLAYS, view.column_view,
	     "indent each thread by its own amount"),
	OPTION("column-offset", 0, "LEVELS", CMD_REPLAYS, parse_column_offset, view.column_offset,
	       "the distance between threads in --column-view", .initial = "8"),
	FLAG("task-newline", 0, CMD_REPLAYS, view.task_newline,
	     "add a line where the thread changes"),
	FLAG("libname", 0, CMD_VIEWS, view.libname, "show the library of each library call"),
	FLAG("srcline", 0, CMD_VIEWS | CMD_RECORDERS, view.srcline,
	     "record and show where each function is defined"),
	FLAG("no-args", 0, CMD_VIEWS, reader.no_values, "leave out arguments and return values"),
	FLAG("no-sample", 0, CMD_VIEWS & ~CMD_LIVE, report.samples.hidden,
	     "show no samples beneath the calls"),
	FLAG("wakeups", 0, CMD_VIEWS, view.wakeups,
	     "show who woke a thread, and how long it then waited for a CPU"),
	/* Wakeups are always recorded. */
	IGNORED("wakeups", 0, NULL, CMD_RECORD | CMD_PLAN),
	FLAG("event-full", 0, CMD_VIEWS, reader.events_outside_calls,
	     "show events outside any call too"),
	FLAG("report", 0, CMD_LIVE, view.live_report, "print a report as well"),
	FLAG("symbols", 0, CMD_INFO, view.list_symbols,
	     "list the symbols of the executable, or of PROGRAM"),
	FLAG("task", 0, CMD_INFO, view.list_tasks, "list the threads"),
	OPTION("color", 0, "WHEN", CMD_VIEWS | CMD_STALLS, parse_color, view.color,
	       "use colour: yes, no, or auto for a terminal without NO_COLOR",
	       CHOICES("auto", "yes", "no"), .initial = "auto"),
	FLAG("no-pager", 0, CMD_VIEWS | CMD_STALLS, view.no_pager, "do not start a pager"),
	IGNORED("max-stack", 0, "DEPTH", CMD_VIEWS & ~CMD_REPORT),
	IGNORED("kernel-skip-out", 0, NULL, CMD_VIEWS),
	KERNEL_OPTION("kernel-full"),
	KERNEL_OPTION("kernel-only"),
	{ NULL },
};
