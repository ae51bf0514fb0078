#include "user/base/units.h"
#include "user/cli/options/option.h"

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
	{ .name = "call-graph",
	  .letter = 'g',
	  .commands = CMD_RECORDERS,
	  .parse = parse_flag,
	  .field = FIELD(record.sampling.call_graph),
	  .help = "sample stacks; alone, it traces no calls" },
	{ .name = "freq",
	  .arg = "HZ",
	  .commands = CMD_RECORDERS,
	  .parse = parse_frequency,
	  .field = FIELD(record.sampling.frequency),
	  .help = "samples for each second of a thread's CPU time "
		  "(default " G_STRINGIFY(DEFAULT_FREQUENCY) ")" },
	{ .name = "off-cpu",
	  .commands = CMD_RECORDERS,
	  .parse = parse_flag,
	  .field = FIELD(record.sampling.off_cpu),
	  .help = "sample, and add the time that threads are blocked, by stack" },
	{ .name = "stack-size",
	  .arg = "SIZE",
	  .commands = CMD_RECORDERS,
	  .parse = parse_stack_size,
	  .field = FIELD(record.sampling.stack_bytes),
	  .initial = "256K",
	  .help = "copy at most this much of a stack" },
	{ NULL },
};
