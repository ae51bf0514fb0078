/* The options of a recording: its target, its limits, the flight recorder and sampling. */
#include <limits.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/cli/options/tables.h"

#define CMD_TRACERS (CMD_LIVE | CMD_RECORD)
#define MIN_TRACE_BYTES 4096

#define UNRECORDED(option, letter, value, remedy) \
	UNSUPPORTED(option, letter, value, CMD_RECORDERS, remedy)

static struct error *parse_pids(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				void *field)
{
	GArray **pids = field;
	/* pgrep and pidof separate them with white space. */
	g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);

	if (!*pids)
		*pids = ARRAY_NEW(int);
	for (char **word = words; *word; word++) {
		uint64_t number;

		if (!**word)
			continue;
		TRY(units_parse_count(*word, 1, INT_MAX, &number));
		g_array_append_vals(*pids, &(int){ number }, 1);
	}
	if (!(*pids)->len)
		return error_hint(error_new("no process id given"), "write -p PID or -p PID,PID");
	return NULL;
}

static struct error *parse_overhead(const struct option_spec *spec, const char *text, void *field)
{
	double *percent = field;

	if (g_str_equal(text, "off")) {
		*percent = OVERHEAD_OFF;
		return NULL;
	}
	AUTO(error) struct error *err = parse_percent(spec, text, percent);

	if (err || *percent == 0)
		return error_hint(error_new("'%s' is not a valid overhead", text),
				  "give a percentage above 0 and up to 100, or off");
	return NULL;
}

static struct error *parse_buffer(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_size(spec, text, field));
	if (*(uint64_t *)field == 0 || *(uint64_t *)field > MAX_BUFFER_BYTES)
		return error_hint(error_new("'%s' is out of range", text),
				  "give a size from 4K to 1G");
	return NULL;
}

static struct error *parse_max_size(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_size(spec, text, field));
	if (*(uint64_t *)field < MIN_TRACE_BYTES)
		return error_hint(error_new("no trace fits in '%s'", text), "give at least 4K");
	return NULL;
}

static struct error *parse_clock(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				 G_GNUC_UNUSED void *field)
{
	if (g_str_equal(text, "mono"))
		return NULL;
	return error_hint(error_new("bputrace does not support the clock '%s'", text),
			  "traces use the monotonic clock; give mono, or leave it out");
}

static struct error *parse_watch(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				 void *field)
{
	return watch_points_add(field, text);
}

static struct error *parse_signal(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				  void *field)
{
	return signal_triggers_parse(text, field);
}

const struct option_spec record_option_table[] = {
	OPTION("pid", 'p', "PID", CMD_MAY_RUN_TARGET, parse_pids, record.pids,
	       "attach to running processes (PID,PID,...), without stopping them"),
	FLAG("no-follow", 0, CMD_MAY_RUN_TARGET, record.no_follow,
	     "with -p, leave out the children that are already running"),
	OPTION("duration", 0, "SECONDS", CMD_TRACERS | CMD_TOP | CMD_STALLS, parse_seconds,
	       record.duration_ns, "stop recording after this long"),
	OPTION("signal", 0, "SIGNAL@ACTION", CMD_RECORDERS, parse_signal, record.signals,
	       "trace_on, trace_off or finish when the target or bputrace is sent SIGNAL"),
	OPTION("max-overhead", 0, "PERCENT", CMD_TRACERS | CMD_TOP, parse_overhead,
	       record.max_overhead_percent,
	       "mute the costliest probes above this, or off (5 with -p, else off)"),
	OPTION("max-size", 0, "SIZE", CMD_TRACERS, parse_max_size, record.max_bytes,
	       "stop recording when the trace is this large"),
	OPTION("buffer", 'b', "SIZE", CMD_TRACERS | CMD_TOP | CMD_STALLS, parse_buffer,
	       record.buffer_bytes, "size of the kernel's event buffer", .initial = "16M"),
	OPTION("exits", 0, "METHOD", CMD_WITH_TARGET, parse_choice, record.exits,
	       "how returns are caught: sites, or uretprobe for plain C",
	       CHOICES("sites", "uretprobe"), .initial = "sites"),
	OPTION("engine", 0, "ENGINE", CMD_WITH_TARGET, parse_choice, record.engine,
	       "how a launched command is probed: stub, or uprobe to leave its code unpatched",
	       CHOICES("stub", "uprobe"), .initial = "stub"),
	FLAG("js", 0, CMD_WITH_TARGET, record.js,
	     "trace a launched node's JavaScript call by call, with its optimisers off"),
	FLAG("nest-libcall", 'l', CMD_WITH_TARGET, record.nest_libcall,
	     "follow calls into the C and C++ libraries too"),
	FLAG("kernel", 'k', CMD_WITH_TARGET, record.kernel,
	     "show system calls and slow page faults too"),
	OPTION("watch", 'W', "POINT", CMD_RECORDERS, parse_watch, record.watch,
	       "show when cpu, or a global as var:NAME, has changed at a call or a return"),
	FLAG("nop", 0, CMD_TRACERS, record.nop,
	     "place the probes but record nothing, to measure their cost"),
	FLAG("no-randomize-addr", 0, CMD_TRACERS, record.fixed_addresses,
	     "launch the command without address randomisation"),
	FLAG("time", 0, CMD_TRACERS, show_times,
	     "print the elapsed time, and the CPU times of a launched command"),
	IGNORED("max-stack", 0, "DEPTH", CMD_RECORD | CMD_PLAN),
	UNRECORDED("kernel-depth", 'K', "DEPTH",
		   "-k shows system calls, and -g samples the functions beneath them"),
	{ .name = "clock", .arg = "CLOCK", .commands = CMD_RECORDERS, .parse = parse_clock },
	UNRECORDED("host", 0, "HOST", RECORD_OVER_SSH),
	UNRECORDED("port", 0, "PORT", RECORD_OVER_SSH),
	UNRECORDED("keep-pid", 0, NULL, "start the command yourself and attach with -p"),
	UNRECORDED(
		"agent", 0, NULL,
		"start the program as usual, and attach whenever you like, with new filters each time: bputrace -p PID -F FUNC"),
	{ NULL },
};

static struct error *parse_ring(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_size(spec, text, field));
	if (*(uint64_t *)field < MIN_TRACE_BYTES)
		return error_hint(error_new("no history fits in '%s'", text),
				  "give at least 4K, such as 16M");
	return NULL;
}

const struct option_spec flight_option_table[] = {
	OPTION("ring", 0, "SIZE", CMD_RECORD | CMD_PLAN, parse_ring, record.flight.ring_bytes,
	       "keep only this much recent history, in memory, and write snapshots of it"),
	OPTION("snapshots", 0, "N", CMD_RECORD | CMD_PLAN, parse_count, record.flight.max_snapshots,
	       "with --ring, take at most N snapshots before the end "
	       "(default " G_STRINGIFY(DEFAULT_MAX_SNAPSHOTS) ")"),
	{ NULL },
};

static struct error *parse_frequency(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
				     void *field)
{
	g_autofree char *number = g_ascii_strdown(text, -1);
	uint64_t hertz;

	if (g_str_has_suffix(number, "hz"))
		number[strlen(number) - strlen("hz")] = '\0';
	TRY(units_parse_count(g_strchomp(number), 1, MAX_FREQUENCY, &hertz));
	*(unsigned *)field = hertz;
	return NULL;
}

static struct error *parse_stack_size(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_size(spec, text, field));
	if (*(uint64_t *)field < MIN_STACK_BYTES || *(uint64_t *)field > MAX_STACK_BYTES)
		return error_hint(error_new("'%s' is out of range", text),
				  "give a size from 4K to 4M");
	return NULL;
}

const struct option_spec sampling_option_table[] = {
	FLAG("call-graph", 'g', CMD_RECORDERS, record.sampling.call_graph,
	     "sample stacks; alone, it traces no calls"),
	OPTION("freq", 0, "HZ", CMD_RECORDERS, parse_frequency, record.sampling.frequency,
	       "samples for each second of a thread's CPU time "
	       "(default " G_STRINGIFY(DEFAULT_FREQUENCY) ")"),
	OPTION("freq", 0, "HZ", CMD_STALLS, parse_frequency, record.sampling.frequency,
	       "samples for each second of a long turn (default 199, and more for a short -t)"),
	FLAG("no-sample", 0, CMD_RECORDERS, record.sampling.no_default,
	     "take no samples beside the calls, and watch no event loop"),
	FLAG("off-cpu", 0, CMD_RECORDERS, record.sampling.off_cpu,
	     "sample, and add the time that threads are blocked, by stack"),
	OPTION("stack-size", 0, "SIZE", CMD_RECORDERS | CMD_STALLS | CMD_TOP, parse_stack_size,
	       record.sampling.stack_bytes, "copy at most this much of a stack", .initial = "256K"),
	{ NULL },
};
