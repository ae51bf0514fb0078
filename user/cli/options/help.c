#include "user/cli/options/help.h"

#include <stdio.h>

#include "user/base/containers.h"
#include "user/cli/options/parse.h"

GPtrArray *help_table_options(const struct option_table *table, unsigned commands)
{
	GPtrArray *options = g_ptr_array_new();

	for (const struct option_spec *spec = table->rows; spec->name; spec++) {
		if ((spec->commands & commands) && spec->help && spec->parse != parse_unsupported)
			g_ptr_array_add(options, (void *)spec);
	}
	return options;
}

GPtrArray *help_options(unsigned commands)
{
	GPtrArray *options = g_ptr_array_new();

	for (const struct option_table *table = option_tables; table->title; table++)
		g_ptr_array_extend_and_steal(options, help_table_options(table, commands));
	return options;
}

char *help_description(const struct option_spec *spec)
{
	return spec->initial ? g_strdup_printf("%s (default %s)", spec->help, spec->initial)
			     : g_strdup(spec->help);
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
	g_autofree char *description = help_description(spec);
	int indent = spec->letter ? 0 : 4;

	printf("  %*s%-*s %s\n", indent, "", 27 - indent, usage, description);
}

static void print_overview(void)
{
	puts("bputrace traces the function calls of unmodified programs.\n\n"
	     "  bputrace -F main -D 3 COMMAND...   launch a command and print its calls\n"
	     "  bputrace -g -p PID --duration 10   see where a process spends its CPU time\n"
	     "  bputrace -F FUNC -D 3 -p PID       print its calls of FUNC as they happen\n\n"
	     "Commands (each has its own --help):");
	for (const struct command_spec *spec = command_table; spec->name; spec++)
		printf("  %-8s %s\n", spec->name, spec->help);
}

void help_print(enum command command)
{
	if (!command)
		print_overview();
	for (const struct command_spec *spec = command_table; spec->name; spec++) {
		if (spec->command == command)
			printf("bputrace %s [OPTIONS] %s\n  %s\n", spec->name, spec->operands,
			       spec->help);
	}
	for (const struct option_table *table = option_tables; table->title; table++) {
		g_autoptr(GPtrArray) options =
			help_table_options(table, command ? command : CMD_LIVE);

		if (options->len)
			printf("\n%s:\n", table->title);
		POINTERS_FOREACH (const struct option_spec, spec, options)
			print_option(spec);
	}
}
