#include "user/cli/help.h"

#include <stdio.h>

#include "user/base/containers.h"
#include "user/cli/parse.h"

GPtrArray *help_options(unsigned commands)
{
	GPtrArray *options = g_ptr_array_new();

	for (const struct option_spec *const *table = option_tables; *table; table++) {
		for (const struct option_spec *spec = *table; spec->name; spec++) {
			if ((spec->commands & commands) && spec->help &&
			    spec->parse != parse_unsupported && spec->parse != parse_ignored)
				g_ptr_array_add(options, (void *)spec);
		}
	}
	return options;
}

char *help_usage(const struct option_spec *spec)
{
	GString *usage = g_string_new(NULL);

	if (spec->letter)
		g_string_printf(usage, "-%c, ", spec->letter);
	g_string_append_printf(usage, "--%s", spec->name);
	if (spec->arg)
		g_string_append_printf(usage, "=%s", spec->arg);
	if (spec->word)
		g_string_append_printf(usage, " %s", spec->word);
	return g_string_free(usage, FALSE);
}

static void print_option(const struct option_spec *spec)
{
	g_autofree char *usage = help_usage(spec);
	int indent = spec->letter ? 0 : 4;

	printf("  %*s%-*s %s", indent, "", 27 - indent, usage, spec->help);
	if (spec->initial)
		printf(" (%s)", spec->initial);
	putchar('\n');
}

static void print_overview(void)
{
	puts("bputrace traces the function calls of unmodified programs.\n\n"
	     "  bputrace -F main -D 3 COMMAND...\n"
	     "  bputrace -F main -D 3 -p PID\n"
	     "  bputrace -g -p PID --duration 10\n\n"
	     "Commands (each has its own --help):");
	for (const struct command_spec *spec = command_table; spec->name; spec++)
		printf("  %-8s %s\n", spec->name, spec->help);
}

void help_print(enum command command)
{
	g_autoptr(GPtrArray) options = help_options(command ? command : CMD_LIVE);

	if (!command)
		print_overview();
	for (const struct command_spec *spec = command_table; spec->name; spec++) {
		if (spec->command == command)
			printf("bputrace %s [OPTIONS] %s\n  %s\n", spec->name, spec->operands,
			       spec->help);
	}
	puts("\nOptions:");
	POINTERS_FOREACH (const struct option_spec, spec, options)
		print_option(spec);
}
