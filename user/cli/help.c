#include <stdio.h>

#include "user/cli/option.h"
#include "user/cli/parse.h"

static void print_option(const struct option_spec *spec)
{
	g_autoptr(GString) usage = g_string_new(NULL);

	if (spec->letter)
		g_string_printf(usage, "-%c,", spec->letter);
	g_string_append_printf(usage, "%*s--%s", 4 - (int)usage->len, "", spec->name);
	if (spec->arg)
		g_string_append_printf(usage, "=%s", spec->arg);
	if (spec->word)
		g_string_append_printf(usage, " %s", spec->word);
	printf("  %-27s %s", usage->str, spec->help);
	if (spec->initial)
		printf(" (%s)", spec->initial);
	putchar('\n');
}

static void print_overview(void)
{
	puts("bputrace traces the function calls of unmodified programs.\n\n"
	     "  bputrace -F main -D 3 COMMAND...\n"
	     "  bputrace -F main -D 3 -p PID\n\n"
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
	puts("\nOptions:");
	for (const struct option_spec *const *table = option_tables; *table; table++) {
		for (const struct option_spec *spec = *table; spec->name; spec++) {
			if ((spec->commands & (command ? command : CMD_LIVE)) && spec->help &&
			    spec->parse != parse_unsupported && spec->parse != parse_ignored)
				print_option(spec);
		}
	}
}
