/* The options that choose calls, values and events. */
#include "user/base/containers.h"
#include "user/cli/options/tables.h"

#define CMD_FILTERED (CMD_WITH_TARGET | CMD_VIEWS)

/* Appends to a GArray of struct filter_spec. */
static struct error *parse_pattern(const struct option_spec *spec, const char *text, void *field)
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

static struct error *parse_trace_state(const struct option_spec *spec, const char *text,
				       void *field)
{
	int is_off;

	TRY(parse_choice(spec, text, &is_off));
	*(bool *)field = is_off;
	return NULL;
}

const struct option_spec filter_option_table[] = {
	OPTION("filter", 'F', "FUNC", CMD_FILTERED, parse_pattern, filter.specs,
	       "show only FUNC and what it calls; FUNC@if:arg1==3 adds a condition"),
	OPTION("notrace", 'N', "FUNC", CMD_FILTERED, parse_pattern, filter.specs,
	       "leave out FUNC and what it calls"),
	OPTION("caller-filter", 'C', "FUNC", CMD_FILTERED, parse_pattern, filter.specs,
	       "show only FUNC and its callers"),
	OPTION("hide", 'H', "FUNC", CMD_FILTERED, parse_pattern, filter.specs,
	       "leave out FUNC, but not what it calls"),
	OPTION("loc-filter", 'L', "SOURCE", CMD_FILTERED, parse_pattern, filter.specs,
	       "show only functions from SOURCE; SOURCE@hide leaves them out"),
	OPTION("patch", 'P', "FUNC", CMD_WITH_TARGET, parse_pattern, filter.specs,
	       "probe FUNC, whoever calls it"),
	OPTION("unpatch", 'U', "FUNC", CMD_WITH_TARGET, parse_pattern, filter.specs,
	       "never probe FUNC"),
	OPTION("trigger", 'T', "FUNC@ACTION", CMD_FILTERED, parse_pattern, filter.specs,
	       "act at FUNC: stack, callsite, snapshot, depth=N, time=TIME, trace_on, trace_off, finish, ..."),
	OPTION("depth", 'D', "N", CMD_FILTERED, parse_count, filter.depth,
	       "leave out calls nested deeper than N"),
	OPTION("time-filter", 't', "TIME", CMD_FILTERED, parse_min_time, filter,
	       "leave out calls shorter than TIME, such as 1.5ms"),
	OPTION("time-filter", 't', "TIME", CMD_STALLS, parse_min_time, filter,
	       "show the turns of an event loop that last this long", .initial = "20ms"),
	OPTION("size-filter", 'Z', "SIZE", CMD_FILTERED, parse_size, filter.min_size,
	       "leave out functions smaller than SIZE bytes"),
	OPTION("match", 0, "TYPE", CMD_FILTERED, parse_choice, filter.match,
	       "how patterns are read: regex or glob", CHOICES("regex", "glob"),
	       .initial = "regex"),
	OPTION("demangle", 0, "TYPE", CMD_FILTERED | CMD_STALLS, parse_demangle, filter.demangle,
	       "how C++ and Rust names are shown and matched: simple, full, no or uftrace",
	       CHOICES("simple", "full", "no", "uftrace"), .initial = "simple"),
	FLAG("fold-runtime", 0, CMD_VIEWS | CMD_STALLS, filter.folding.runtime,
	     "count the frames of node or Python as the script functions that called them"),
	FLAG("no-inline", 0, CMD_VIEWS | CMD_RECORDERS | CMD_STALLS, filter.folding.inlined,
	     "count an inlined function as its caller; a recording then reads no DWARF for stacks"),
	OPTION("trace", 0, "STATE", CMD_FILTERED, parse_trace_state, filter.start_disabled,
	       "on, or off to show nothing until a trace_on trigger", CHOICES("on", "off")),
	FLAG("disable", 0, CMD_FILTERED, filter.start_disabled, "the same as --trace=off"),
	FLAG("no-libcall", 0, CMD_FILTERED, filter.no_libcall, "leave out library calls"),
	FLAG("no-event", 0, CMD_FILTERED, filter.no_event,
	     "leave out all events, schedule events too"),
	FLAG("no-sched", 0, CMD_FILTERED, filter.no_sched, "leave out schedule events"),
	FLAG("no-sched-preempt", 0, CMD_FILTERED, filter.no_sched_preempt,
	     "leave out pre-emptions, but not sleeps"),
	{ NULL },
};

const struct option_spec values_option_table[] = {
	OPTION("argument", 'A', "FUNC@SPEC", CMD_RECORDERS, parse_pattern, filter.value_specs,
	       "record FUNC's arguments: arg1/s,arg2/i32,fparg1, or all if there is no SPEC"),
	OPTION("retval", 'R', "FUNC@SPEC", CMD_RECORDERS, parse_pattern, filter.value_specs,
	       "record FUNC's return value: retval/x"),
	FLAG("auto-args", 'a', CMD_RECORDERS, filter.auto_args,
	     "record the arguments and return values whose types are known"),
	FLAG("no-args", 0, CMD_RECORD | CMD_PLAN, filter.no_args,
	     "record no values, whatever other options ask for"),
	OPTION("event", 'E', "EVENT", CMD_RECORDERS | CMD_TOP, parse_pattern, filter.event_specs,
	       "record an event: a USDT probe as PROVIDER:NAME, or linux:task-new, linux:task-name, linux:task-exit, v8:gc, v8:compile, v8:deopt, v8:trace, node:callback, node:job, node:pool"),
	/* uftrace's --help spells it so. */
	OPTION("Event", 0, "EVENT", CMD_RECORDERS | CMD_TOP, parse_pattern, filter.event_specs,
	       NULL),
	FLAG("list-event", 0, CMD_RECORDERS, filter.list_events,
	     "list the events of a program or of -p PID, and record nothing"),
	{ NULL },
};
