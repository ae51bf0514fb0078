#include "user/cli/options/help.h"

#include <stdio.h>

#include "user/base/containers.h"
#include "user/cli/options/tables.h"

GPtrArray *help_options(unsigned commands)
{
	GPtrArray *options = g_ptr_array_new();

	ARRAY_FOREACH (struct option_spec, spec, option_list()) {
		if ((spec->commands & commands) && spec->help && spec->parse != parse_unsupported)
			g_ptr_array_add(options, spec);
	}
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

static void print_overview(const struct command_spec *commands)
{
	puts("bputrace traces the function calls of unmodified programs.\n\n"
	     "  bputrace -F main -D 3 COMMAND...   launch a command and print its calls\n"
	     "  bputrace -g -p PID --duration 10   see where a process spends its CPU time\n"
	     "  bputrace -F FUNC -D 3 -p PID       print its calls of FUNC as they happen\n\n"
	     "Commands (each has its own --help):");
	for (const struct command_spec *spec = commands; spec->name; spec++)
		printf("  %-8s %s\n", spec->name, spec->help);
}

void help_print(const struct command_spec *commands, const struct command_spec *command)
{
	g_autoptr(GPtrArray) options = help_options((command ?: commands)->bit);
	const char *section = "";

	if (command)
		printf("bputrace %s [OPTIONS] %s\n  %s\n", command->name, command->operands,
		       command->help);
	else
		print_overview(commands);
	POINTERS_FOREACH (const struct option_spec, spec, options) {
		if (!g_str_equal(section, spec->section))
			printf("\n%s:\n", spec->section);
		section = spec->section;
		print_option(spec);
	}
}
