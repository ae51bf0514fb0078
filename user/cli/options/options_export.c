#include "user/cli/options/option.h"
#include "user/export/formats.h"

/* Serves both spellings: --chrome and --format=chrome. */
static struct error *parse_format(const struct option_spec *spec, const char *text, void *field)
{
	int format;

	/* uftrace's name for its default. */
	if (g_strcmp0(text, "normal") == 0)
		return NULL;
	TRY(parse_choice(spec, text ?: spec->name, &format));
	*(unsigned *)field |= 1U << format;
	return NULL;
}

static struct error *parse_period(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_time(spec, text, field));
	if (*(uint64_t *)field == 0)
		return error_hint(error_new("a sample cannot last '%s'", text),
				  "give a time such as 10us");
	return NULL;
}

#define FORMAT(option, value, description)                                                 \
	{                                                                                  \
		.name = option, .arg = value, .commands = CMD_DUMP, .parse = parse_format, \
		.field = FIELD(export.formats), .choices = export_format_names,            \
		.help = description                                                        \
	}

const struct option_spec export_option_table[] = {
	FORMAT("format", "FORMAT", "text, or the name of a format's option, such as chrome"),
	FORMAT("html", NULL, "a page with a timeline, a flame graph and a table"),
	FORMAT("chrome", NULL, "Chrome trace event JSON"),
	FORMAT("perfetto", NULL, "a Perfetto trace"),
	FORMAT("svg", NULL, "a flame graph"),
	FORMAT("flame-graph", NULL, "folded stacks"),
	FORMAT("pprof", NULL, "a pprof profile of the calls or the samples"),
	FORMAT("graphviz", NULL, "the call graph for dot"),
	FORMAT("mermaid", NULL, "the call graph as a Mermaid flowchart"),
	{ .name = "sample-time",
	  .arg = "TIME",
	  .commands = CMD_DUMP,
	  .parse = parse_period,
	  .field = FIELD(export.sample_ns),
	  .help = "the time that one sample of --flame-graph stands for" },
	{ .name = "output",
	  .letter = 'o',
	  .arg = "FILE",
	  .commands = CMD_DUMP,
	  .parse = parse_text,
	  .field = FIELD(export.output_path),
	  .help = "write to FILE, whose suffix can name the format" },
	{ NULL },
};
