#include "user/base/containers.h"
#include "user/cli/options/option.h"

#define CMD_FILTERED (CMD_WITH_TARGET | CMD_VIEWS)

#define PATTERN(option, short_option, value, accepted_by, description)                         \
	{                                                                                      \
		.name = option, .letter = short_option, .arg = value, .commands = accepted_by, \
		.parse = parse_pattern, .field = FIELD(filter.specs), .help = description      \
	}

#define FLAG(option, member, description)                                      \
	{                                                                      \
		.name = option, .commands = CMD_FILTERED, .parse = parse_flag, \
		.field = FIELD(filter.member), .help = description             \
	}

struct error *parse_pattern(const struct option_spec *spec, const char *text, void *field)
{
	GArray **specs = field;

	if (!*specs)
		*specs = ARRAY_NEW(struct filter_spec);
	g_array_append_vals(*specs, &(struct filter_spec){ spec->letter, (char *)text }, 1);
	return NULL;
}

static struct error *parse_demangle(const struct option_spec *spec, const char *text, void *field)
{
	if (!g_strv_contains((const char *const[]){ "off", "n", "false", "0", "none", NULL }, text))
		return parse_choice(spec, text, field);
	*(enum demangle_mode *)field = DEMANGLE_NONE;
	return NULL;
}

static struct error *parse_min_time(const struct option_spec *spec, const char *text, void *field)
{
	struct filter_options *filter = field;

	filter->min_time_given = true;
	return parse_time(spec, text, &filter->min_time_ns);
}

const struct option_spec filter_option_table[] = {
	PATTERN("filter", 'F', "FUNC", CMD_FILTERED, "show only FUNC and what it calls"),
	PATTERN("notrace", 'N', "FUNC", CMD_FILTERED, "leave out FUNC and what it calls"),
	PATTERN("caller-filter", 'C', "FUNC", CMD_FILTERED, "show only FUNC and its callers"),
	PATTERN("hide", 'H', "FUNC", CMD_FILTERED, "leave out FUNC, but not what it calls"),
	PATTERN("loc-filter", 'L', "SOURCE", CMD_FILTERED,
		"show only functions from SOURCE; SOURCE@hide leaves them out"),
	PATTERN("patch", 'P', "FUNC", CMD_WITH_TARGET, "probe FUNC, whoever calls it"),
	PATTERN("unpatch", 'U', "FUNC", CMD_WITH_TARGET, "never probe FUNC"),
	PATTERN("trigger", 'T', "FUNC@ACTION", CMD_FILTERED,
		"act at FUNC: stack, snapshot, depth=N, time=TIME, trace_on, trace_off, finish, ..."),
	{ .name = "depth",
	  .letter = 'D',
	  .arg = "N",
	  .commands = CMD_FILTERED,
	  .parse = parse_count,
	  .field = FIELD(filter.depth),
	  .help = "leave out calls nested deeper than N" },
	{ .name = "time-filter",
	  .letter = 't',
	  .arg = "TIME",
	  .commands = CMD_FILTERED,
	  .parse = parse_min_time,
	  .field = FIELD(filter),
	  .help = "leave out calls shorter than TIME, such as 1.5ms" },
	{ .name = "size-filter",
	  .letter = 'Z',
	  .arg = "SIZE",
	  .commands = CMD_FILTERED,
	  .parse = parse_size,
	  .field = FIELD(filter.min_size),
	  .help = "leave out functions smaller than SIZE bytes" },
	{ .name = "match",
	  .arg = "TYPE",
	  .commands = CMD_FILTERED,
	  .parse = parse_choice,
	  .field = FIELD(filter.match),
	  .choices = (const char *const[]){ "regex", "glob", NULL },
	  .initial = "regex",
	  .help = "how patterns are read: regex or glob" },
	{ .name = "demangle",
	  .arg = "TYPE",
	  .commands = CMD_FILTERED,
	  .parse = parse_demangle,
	  .field = FIELD(filter.demangle),
	  .choices = (const char *const[]){ "simple", "full", "no", "uftrace", NULL },
	  .initial = "simple",
	  .help = "how C++ and Rust names are shown and matched: simple, full, no or uftrace" },
	FLAG("disable", start_disabled, "show nothing until a trace_on trigger"),
	FLAG("no-libcall", no_libcall, "leave out library calls"),
	FLAG("no-event", no_event, "leave out all events, schedule events too"),
	FLAG("no-sched", no_sched, "leave out schedule events"),
	FLAG("no-sched-preempt", no_sched_preempt, "leave out pre-emptions, but not sleeps"),
	{ NULL },
};
