#include <limits.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/cli/options/option.h"

#define CMD_TRACERS (CMD_LIVE | CMD_RECORD)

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
	if (*(uint64_t *)field < 4096)
		return error_hint(error_new("no trace fits in '%s'", text), "give at least 4K");
	return NULL;
}

const struct option_spec record_option_table[] = {
	{ .name = "pid",
	  .letter = 'p',
	  .arg = "PID",
	  .commands = CMD_WITH_TARGET,
	  .parse = parse_pids,
	  .field = FIELD(record.pids),
	  .help = "attach to running processes (PID,PID,...), without stopping them" },
	{ .name = "duration",
	  .arg = "SECONDS",
	  .commands = CMD_TRACERS | CMD_TOP,
	  .parse = parse_seconds,
	  .field = FIELD(record.duration_ns),
	  .help = "stop recording after this long" },
	{ .name = "max-overhead",
	  .arg = "PERCENT",
	  .commands = CMD_TRACERS | CMD_TOP,
	  .parse = parse_overhead,
	  .field = FIELD(record.max_overhead_percent),
	  .help = "mute the costliest probes above this, or off (5 with -p, else off)" },
	{ .name = "max-size",
	  .arg = "SIZE",
	  .commands = CMD_TRACERS,
	  .parse = parse_max_size,
	  .field = FIELD(record.max_bytes),
	  .help = "stop recording when the trace is this large" },
	{ .name = "buffer",
	  .letter = 'b',
	  .arg = "SIZE",
	  .commands = CMD_TRACERS | CMD_TOP,
	  .parse = parse_buffer,
	  .field = FIELD(record.buffer_bytes),
	  .initial = "16M",
	  .help = "size of the kernel's event buffer" },
	{ .name = "exits",
	  .arg = "METHOD",
	  .commands = CMD_WITH_TARGET,
	  .parse = parse_choice,
	  .field = FIELD(record.exits),
	  .choices = (const char *const[]){ "sites", "uretprobe", NULL },
	  .initial = "sites",
	  .help = "how returns are caught: sites, or uretprobe for plain C" },
	{ .name = "nest-libcall",
	  .letter = 'l',
	  .commands = CMD_WITH_TARGET,
	  .parse = parse_flag,
	  .field = FIELD(record.nest_libcall),
	  .help = "follow calls into the C and C++ libraries too" },
	{ .name = "nop",
	  .commands = CMD_TRACERS,
	  .parse = parse_flag,
	  .field = FIELD(record.nop),
	  .help = "place the probes but record nothing, to measure their cost" },
	{ .name = "no-randomize-addr",
	  .commands = CMD_TRACERS,
	  .parse = parse_flag,
	  .field = FIELD(record.fixed_addresses),
	  .help = "launch the command without address randomisation" },
	{ .name = "max-stack",
	  .arg = "DEPTH",
	  .commands = CMD_RECORD | CMD_PLAN,
	  .parse = parse_ignored },
	UNRECORDED("kernel", 'k', NULL, "use perf or ftrace for kernel functions"),
	UNRECORDED("kernel-depth", 'K', "DEPTH", "use perf or ftrace for kernel functions"),
	UNRECORDED("script", 'S', "FILE", "run the script on the trace with uftrace script"),
	UNRECORDED("watch", 'W', "POINT", "leave it out"),
	UNRECORDED("signal", 0, "TRIGGER", "end a recording with SIGINT, SIGTERM or --duration"),
	UNRECORDED("clock", 0, "CLOCK", "traces use the monotonic clock; leave it out"),
	UNRECORDED("host", 0, "HOST", "record here and copy the directory"),
	UNRECORDED("port", 0, "PORT", "record here and copy the directory"),
	UNRECORDED("keep-pid", 0, NULL, "start the command yourself and attach with -p"),
	UNRECORDED("time", 0, NULL, "bputrace info shows the times of a launched command"),
	UNRECORDED("agent", 0, NULL, "attach with -p instead"),
	{ NULL },
};
