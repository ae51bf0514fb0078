#include "user/base/units.h"
#include "user/cli/options/option.h"
#include "user/trace/common/time_range.h"
#include "user/view/text/replay_fields.h"

#define CMD_REPLAYS (CMD_LIVE | CMD_REPLAY)
#define MAX_COLUMN_OFFSET 1000

#define FLAG(option, accepted_by, member, description)                        \
	{                                                                     \
		.name = option, .commands = accepted_by, .parse = parse_flag, \
		.field = FIELD(member), .help = description                   \
	}

#define KERNEL_OPTION(option)                   \
	UNSUPPORTED(option, 0, NULL, CMD_VIEWS, \
		    "kernel functions are not shown; use uftrace for them")

static struct error *parse_color(const struct option_spec *spec, const char *text, void *field)
{
	if (g_strv_contains((const char *const[]){ "on", "y", "true", "1", "always", NULL }, text))
		text = "yes";
	if (g_strv_contains((const char *const[]){ "off", "n", "false", "0", "never", NULL }, text))
		text = "no";
	return parse_choice(spec, text, field);
}

/* These two fail here so that a live run does not record first. */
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

static struct error *parse_replay_format(G_GNUC_UNUSED const struct option_spec *spec,
					 const char *text, G_GNUC_UNUSED void *field)
{
	if (g_str_equal(text, "normal"))
		return NULL;
	return error_hint(error_new("replay does not support the format '%s'", text),
			  "export the trace with bputrace dump --format=%s", text);
}

const struct option_spec view_option_table[] = {
	{ .name = "time-range",
	  .letter = 'r',
	  .arg = "START~STOP",
	  .commands = CMD_VIEWS,
	  .parse = parse_range,
	  .field = FIELD(reader.time_range),
	  .help = "show only this stretch: timestamps, or with units time since the first call" },
	{ .name = "tid",
	  .arg = "TID",
	  .commands = CMD_VIEWS,
	  .parse = parse_list,
	  .field = FIELD(reader.tids),
	  .help = "show only these threads (TID,TID,...)" },
	{ .name = "output-fields",
	  .letter = 'f',
	  .arg = "FIELDS",
	  .commands = CMD_REPLAYS,
	  .parse = parse_fields,
	  .field = FIELD(view.fields),
	  .help = "columns: duration, wait, tid, addr, time, delta, elapsed, task, module; + adds" },
	FLAG("flat", CMD_REPLAYS, view.flat, "print one plain line a record"),
	FLAG("no-merge", CMD_REPLAYS, view.no_merge, "print a leaf's entry and exit on two lines"),
	FLAG("no-comment", CMD_REPLAYS, view.no_comment, "leave out the comments after calls"),
	FLAG("column-view", CMD_REPLAYS, view.column_view, "indent each thread by its own amount"),
	{ .name = "column-offset",
	  .arg = "LEVELS",
	  .commands = CMD_REPLAYS,
	  .parse = parse_column_offset,
	  .field = FIELD(view.column_offset),
	  .initial = "8",
	  .help = "the distance between threads in --column-view" },
	FLAG("task-newline", CMD_REPLAYS, view.task_newline, "add a line where the thread changes"),
	FLAG("libname", CMD_VIEWS, view.libname, "show the library of each library call"),
	FLAG("srcline", CMD_VIEWS | CMD_RECORDERS, view.srcline,
	     "record and show where each function is defined"),
	FLAG("no-args", CMD_VIEWS, view.no_args, "leave out arguments and return values"),
	FLAG("wakeups", CMD_VIEWS, view.wakeups,
	     "show who woke a thread, and how long it then waited for a CPU"),
	/* They are always recorded. */
	{ .name = "wakeups", .commands = CMD_RECORD | CMD_PLAN, .parse = parse_ignored },
	FLAG("event-full", CMD_VIEWS, reader.events_outside_calls,
	     "show events outside any call too"),
	FLAG("report", CMD_LIVE, view.live_report, "print a report as well"),
	FLAG("symbols", CMD_INFO, view.list_symbols, "list the executable's symbols"),
	FLAG("task", CMD_INFO, view.list_tasks, "list the threads"),
	{ .name = "color",
	  .arg = "WHEN",
	  .commands = CMD_VIEWS,
	  .parse = parse_color,
	  .field = FIELD(view.color),
	  .choices = (const char *const[]){ "auto", "yes", "no", NULL },
	  .initial = "auto",
	  .help = "use colour: yes, no, or auto for a terminal without NO_COLOR" },
	FLAG("no-pager", CMD_VIEWS, view.no_pager, "do not start a pager"),
	{ .name = "format", .arg = "TYPE", .commands = CMD_REPLAY, .parse = parse_replay_format },
	{ .name = "max-stack",
	  .arg = "DEPTH",
	  .commands = CMD_VIEWS & ~CMD_REPORT,
	  .parse = parse_ignored },
	{ .name = "kernel-skip-out", .commands = CMD_VIEWS, .parse = parse_ignored },
	KERNEL_OPTION("kernel-full"),
	KERNEL_OPTION("kernel-only"),
	{ NULL },
};
