/* The man page and the command reference. */
#include <stdio.h>

#include "packaging/reference.h"
#include "user/base/containers.h"
#include "user/cli/commands.h"
#include "user/cli/options/help.h"

#define SUMMARY "trace the function calls of unmodified programs"
#define EXIT_STATUS                                                                                 \
	"A launched command's own; otherwise 0, 1 after an error, or 2 for a command line that "    \
	"cannot be understood. With --strict, 3 takes the place of 0 if the result is incomplete. " \
	"With --diff-threshold, 4 means a regression, and takes the place of both."

static const struct {
	const char *name;
	const char *help;
} variables[] = {
	{ "PAGER", "shows long output on a terminal" },
	{ "EDITOR", "opens a function from tui" },
	{ "NO_COLOR", "turns colour off" },
	{ "TMPDIR", "holds the trace of live" },
	{ "DEBUGINFOD_URLS", "servers to ask for the symbols of stripped files" },
	{ "BPUTRACE_DEBUG", "if set, does what -v does" },
	{ "BPUTRACE_WITHOUT",
	  "kernel features to do without: uprobe_multi, btf, lockless_uprobes, nop5_probes, shadow_stack_calls" },
	{ NULL },
};

static char *names_of(unsigned commands)
{
	GString *names = g_string_new(NULL);

	for (const struct command_spec *command = command_table; command->name; command++) {
		if (commands & command->bit)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       command->name);
	}
	return g_string_free(names, FALSE);
}

static char *commands_of(const struct option_spec *spec)
{
	g_autofree char *taking = names_of(spec->commands), *others = names_of(~spec->commands);
	g_autofree char *by_exception = g_strconcat("all", *others ? " but " : "", others, NULL);

	return strlen(by_exception) < strlen(taking) ? TAKE(by_exception) : TAKE(taking);
}

/* Prints an entry of a list. Only options have `commands`. */
typedef void item_printer(const char *term, const char *text, const char *commands);

static void print_commands(item_printer *print)
{
	for (const struct command_spec *command = command_table; command->name; command++) {
		g_autofree char *usage = g_strdup_printf("%s %s", command->name, command->operands);

		print(g_strchomp(usage), command->help, NULL);
	}
}

/* Calls `print` for each option. Each section's title is printed between `before` and `after`. */
static void print_options(const char *before, const char *after, item_printer *print)
{
	g_autoptr(GPtrArray) options = help_options(CMD_ALL);
	const char *section = "";

	POINTERS_FOREACH (const struct option_spec, spec, options) {
		g_autofree char *usage = help_usage(spec), *commands = commands_of(spec);
		g_autofree char *description = help_description(spec);

		if (!g_str_equal(section, spec->section))
			printf("%s%s%s\n", before, spec->section, after);
		section = spec->section;
		print(usage, description, commands);
	}
}

/* `pairs` holds texts and their replacements, and ends in NULL. */
static void print_escaped(const char *text, const char *const *pairs)
{
	g_autoptr(GString) escaped = g_string_new(text);

	for (; *pairs; pairs += 2)
		g_string_replace(escaped, pairs[0], pairs[1], 0);
	fputs(escaped->str, stdout);
}

static void print_roff_item(const char *term, const char *text, const char *commands)
{
	static const char *const escapes[] = { "\\", "\\e", "-", "\\-", "~", "\\(ti", NULL };

	fputs(".TP\n\\fB", stdout);
	print_escaped(term, escapes);
	fputs("\\fR\n\\&", stdout);
	print_escaped(text, escapes);
	if (commands)
		printf(" [%s]", commands);
	putchar('\n');
}

void print_man_page(void)
{
	puts(".TH BPUTRACE 1 \"\" \"bputrace " VERSION "\"\n"
	     ".SH NAME\nbputrace \\- " SUMMARY "\n"
	     ".SH SYNOPSIS\n\\fBbputrace\\fR [\\fICOMMAND\\fR] [\\fIOPTIONS\\fR] [\\fIOPERANDS\\fR]\n"
	     ".SH DESCRIPTION\n"
	     "bputrace prints the call tree of a program with durations and schedule events, or\n"
	     "samples its stacks. It needs no rebuild, and never stops a process that it attaches\n"
	     "to. Recording needs root, or CAP_BPF and CAP_PERFMON; reading a trace needs neither.\n"
	     ".SH COMMANDS");
	print_commands(print_roff_item);
	puts(".SH OPTIONS\nThe commands that take an option are in brackets.");
	print_options(".SS ", "", print_roff_item);
	puts(".SH ENVIRONMENT");
	for (size_t i = 0; variables[i].name; i++)
		print_roff_item(variables[i].name, variables[i].help, NULL);
	puts(".SH EXIT STATUS\n" EXIT_STATUS "\n.SH EXAMPLES");
	print_roff_item("bputrace -F main -D 3 node app.js", "launch a program and print its calls",
			NULL);
	print_roff_item(
		"bputrace record -p PID -F uv_run -D 4 --duration 5; bputrace replay -t 1ms",
		"record a running process, then show its slow calls", NULL);
	print_roff_item("bputrace record -g -p PID --duration 10; bputrace report -g",
			"see where its CPU time goes", NULL);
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
	puts("# Commands and options\n\n"
	     "`make reference` writes this page from the option tables, like `--help` and the man page.\n\n"
	     "| command | does |\n|---|---|");
	print_commands(print_markdown_row);
	print_options("\n## ", "\n\n| option | does | commands |\n|---|---|---|",
		      print_markdown_row);
	puts("\n## Environment\n\n| variable | meaning |\n|---|---|");
	for (size_t i = 0; variables[i].name; i++)
		print_markdown_row(variables[i].name, variables[i].help, NULL);
	puts("\n## Exit status\n\n" EXIT_STATUS);
}
