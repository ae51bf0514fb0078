/* The options of dump. */
#include "user/cli/options/tables.h"
#include "user/export/formats/formats.h"

/* Handles both spellings: --chrome and --format=chrome. */
static struct error *parse_format(const struct option_spec *spec, const char *text, void *field)
{
	struct export_options *options = field;
	const char *name = spec->name;
	int choice;

	/* This is uftrace's name for its default format. */
	if (g_strcmp0(text, "normal") == 0)
		return NULL;
	if (text) {
		TRY(parse_choice(spec, text, &choice));
		name = spec->choices[choice];
	}
	options->format = options->format ?: name;
	if (!g_str_equal(options->format, name))
		options->conflicting_format = name;
	return NULL;
}

struct option_spec *format_option_table_new(void)
{
	GArray *rows = g_array_new(TRUE, TRUE, sizeof(struct option_spec));
	const char **names = g_new0(const char *, export_format_count + 1);
	struct option_spec by_value =
		OPTION("format", 0, "FORMAT", CMD_DUMP, parse_format, export,
		       "text, or the name of a format's option, such as chrome", .choices = names);

	g_array_append_val(rows, by_value);
	for (unsigned i = 0; i < export_format_count; i++) {
		const struct format_spec *format = &export_formats[i];
		struct option_spec flag =
			OPTION(format->name, 0, NULL, CMD_DUMP, parse_format, export, format->help);

		names[i] = format->name;
		if (format->help)
			g_array_append_val(rows, flag);
	}
	return (struct option_spec *)g_array_free(rows, FALSE);
}

static struct error *parse_period(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_time(spec, text, field));
	if (*(uint64_t *)field == 0)
		return error_hint(error_new("a sample cannot last '%s'", text),
				  "give a time such as 10us");
	return NULL;
}

const struct option_spec export_option_table[] = {
	OPTION("sample-time", 0, "TIME", CMD_DUMP, parse_period, export.sample_ns,
	       "the time that one sample of --flame-graph stands for"),
	OPTION("output", 'o', "FILE", CMD_DUMP, parse_text, export.output_path,
	       "write to FILE, whose suffix can name the format"),
	{ NULL },
};
