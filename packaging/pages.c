/* The man page and the command reference. */
#include <stdio.h>

#include "packaging/reference.h"
#include "user/base/containers.h"
#include "user/cli/help.h"
#include "user/cli/parse.h"

#define SUMMARY "trace the function calls of unmodified programs"
#define EXIT_STATUS                                                                              \
	"A launched command's own; otherwise 0, 1 after an error, or 2 for a command line that " \
	"cannot be understood."

static const struct {
	const char *name;
	const char *help;
} variables[] = {
	{ "PAGER", "shows long output on a terminal" },
	{ "NO_COLOR", "turns colour off" },
	{ "TMPDIR", "holds the trace of live" },
	{ "DEBUGINFOD_URLS", "servers to ask for the symbols of stripped files" },
	{ "BPUTRACE_DEBUG", "prints why the kernel refused a BPF program" },
	{ "BPUTRACE_WITHOUT", "kernel features to do without: uprobe_multi, btf" },
	{ NULL },
};

static char *commands_of(const struct option_spec *spec)
{
	GString *names = g_string_new(NULL);

	for (const struct command_spec *command = command_table; command->name; command++) {
		if (spec->commands & command->command)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       command->name);
	}
	if ((spec->commands & CMD_ALL) == CMD_ALL)
		g_string_assign(names, "all");
	return g_string_free(names, FALSE);
}

static char *description_of(const struct option_spec *spec)
{
	return spec->initial ? g_strdup_printf("%s (default %s)", spec->help, spec->initial)
			     : g_strdup(spec->help);
}

/* `pairs` holds texts and their replacements, and ends in NULL. */
static void print_escaped(const char *text, const char *const *pairs)
{
	g_autoptr(GString) escaped = g_string_new(text);

	for (; *pairs; pairs += 2)
		g_string_replace(escaped, pairs[0], pairs[1], 0);
	fputs(escaped->str, stdout);
}

static void print_roff_item(const char *term, const char *text)
{
	static const char *const escapes[] = { "\\", "\\e", "-", "\\-", "~", "\\(ti", NULL };

	fputs(".TP\n\\fB", stdout);
	print_escaped(term, escapes);
	fputs("\\fR\n\\&", stdout);
	print_escaped(text, escapes);
	putchar('\n');
}

void print_man_page(void)
{
	g_autoptr(GPtrArray) options = help_options(CMD_ALL);

	puts(".TH BPUTRACE 1 \"\" \"bputrace " VERSION "\"\n"
	     ".SH NAME\nbputrace \\- " SUMMARY "\n"
	     ".SH SYNOPSIS\n\\fBbputrace\\fR [\\fICOMMAND\\fR] [\\fIOPTIONS\\fR] [\\fIOPERANDS\\fR]\n"
	     ".SH DESCRIPTION\n"
	     "bputrace prints the call tree of a program with durations and schedule events, or\n"
	     "samples its stacks. It needs no rebuild, and never stops a process that it attaches\n"
	     "to. Recording needs root, or CAP_BPF and CAP_PERFMON; reading a trace needs neither.\n"
	     ".SH COMMANDS");
	for (const struct command_spec *command = command_table; command->name; command++) {
		g_autofree char *usage = g_strdup_printf("%s %s", command->name, command->operands);

		print_roff_item(g_strchomp(usage), command->help);
	}
	puts(".SH OPTIONS\nThe commands that take an option are in brackets.");
	POINTERS_FOREACH (const struct option_spec, spec, options) {
		g_autofree char *usage = help_usage(spec), *commands = commands_of(spec);
		g_autofree char *description = description_of(spec);
		g_autofree char *text = g_strdup_printf("%s [%s]", description, commands);

		print_roff_item(usage, text);
	}
	puts(".SH ENVIRONMENT");
	for (size_t i = 0; variables[i].name; i++)
		print_roff_item(variables[i].name, variables[i].help);
	puts(".SH EXIT STATUS\n" EXIT_STATUS "\n.SH EXAMPLES");
	print_roff_item("bputrace -F main -D 3 node app.js",
			"launch a program and print its calls");
	print_roff_item(
		"bputrace record -p PID -F uv_run -D 4 --duration 5; bputrace replay -t 1ms",
		"record a running process, then show its slow calls");
	print_roff_item("bputrace record -g -p PID --duration 10; bputrace report -g",
			"see where its CPU time goes");
	puts(".SH SEE ALSO\n\\fBuftrace\\fR(1), \\fBperf\\fR(1), and the manual in share/doc/bputrace");
}

static void print_markdown_row(const char *term, const char *text, const char *more)
{
	static const char *const escapes[] = { "|", "\\|", NULL };

	fputs("| `", stdout);
	print_escaped(term, escapes);
	fputs("` | ", stdout);
	print_escaped(text, escapes);
	printf("%s%s |\n", more ? " | " : "", more ? more : "");
}

void print_markdown(void)
{
	g_autoptr(GPtrArray) options = help_options(CMD_ALL);

	puts("# Commands and options\n\n"
	     "`make reference` writes this page from the option tables, like `--help` and the man page.\n\n"
	     "| command | does |\n|---|---|");
	for (const struct command_spec *command = command_table; command->name; command++) {
		g_autofree char *usage = g_strdup_printf("%s %s", command->name, command->operands);

		print_markdown_row(g_strchomp(usage), command->help, NULL);
	}
	puts("\n## Options\n\n| option | does | commands |\n|---|---|---|");
	POINTERS_FOREACH (const struct option_spec, spec, options) {
		g_autofree char *usage = help_usage(spec), *commands = commands_of(spec);
		g_autofree char *description = description_of(spec);

		print_markdown_row(usage, description, commands);
	}
	puts("\n## Environment\n\n| variable | meaning |\n|---|---|");
	for (size_t i = 0; variables[i].name; i++)
		print_markdown_row(variables[i].name, variables[i].help, NULL);
	puts("\n## Exit status\n\n" EXIT_STATUS);
}
