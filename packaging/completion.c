/* Completion for bash and zsh. */
#include <stdio.h>

#include "packaging/reference.h"
#include "user/base/containers.h"
#include "user/cli/commands.h"
#include "user/cli/options/help.h"

struct value_kind {
	const char *arg;
	const char *bash; /* the arguments of compgen */
	const char *zsh;
};

static const struct value_kind *kind_of(const struct option_spec *spec)
{
	static const struct value_kind kinds[] = {
		{ "DIR", "-d", "_files -/" },
		{ "FILE", "-f", "_files" },
		{ "PID", "-W \"$(cd /proc && echo [0-9]*)\"", "_pids" },
		{ NULL, "-W ''", " " },
	};
	const struct value_kind *kind = kinds;

	while (kind->arg && !g_str_equal(kind->arg, spec->arg))
		kind++;
	return kind;
}

static char *choices_of(const struct option_spec *spec)
{
	return spec->choices ? g_strjoinv(" ", (char **)spec->choices) : NULL;
}

static bool launches(const struct command_spec *command)
{
	return command->bit & CMD_MAY_RUN_TARGET;
}

static void print_bash_command(const struct command_spec *command)
{
	g_autoptr(GPtrArray) options = help_options(command->bit);

	printf("\t%s)\n\t\toperands=%s\n\t\toptions='", command->name,
	       launches(command) ? "-c" : "");
	POINTERS_FOREACH (const struct option_spec, spec, options)
		printf(" --%s", spec->name);
	puts("'\n\t\tcase $previous in");
	POINTERS_FOREACH (const struct option_spec, spec, options) {
		g_autofree char *choices = choices_of(spec);

		if (!spec->arg)
			continue;
		fputs("\t\t", stdout);
		if (spec->letter)
			printf("-%c | ", spec->letter);
		if (choices)
			printf("--%s) values=(-W '%s') ;;\n", spec->name, choices);
		else
			printf("--%s) values=(%s) ;;\n", spec->name, kind_of(spec)->bash);
	}
	puts("\t\tesac\n\t\t;;");
}

void print_bash_completion(void)
{
	fputs("# shellcheck shell=bash\n_bputrace() {\n"
	      "\tlocal current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
	      "\tlocal command=live options operands values=() word commands='",
	      stdout);
	for (const struct command_spec *command = command_table; command->name; command++)
		printf(" %s", command->name);
	puts(" '\n\n"
	     "\t# bash makes a word of the sign in --name=value.\n"
	     "\t[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
	     "\t[[ $current != = ]] || current=\n"
	     "\tfor word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
	     "\t\t[[ $commands != *\" $word \"* ]] || { command=$word && break; }\n"
	     "\tdone\n"
	     "\tcase $command in");
	for (const struct command_spec *command = command_table; command->name; command++)
		print_bash_command(command);
	puts("\tesac\n"
	     "\tif ((${#values[@]})); then\n"
	     "\t\t[[ ${values[0]} == -W ]] || compopt -o filenames 2>/dev/null\n"
	     "\telif [[ $current == -* ]]; then\n"
	     "\t\tvalues=(-W \"$options\")\n"
	     "\telif ((COMP_CWORD == 1)) && [[ $current != */* ]]; then\n"
	     "\t\tvalues=(-W \"$commands\")\n"
	     "\telse\n"
	     "\t\tvalues=(${operands:+\"$operands\" -f} -W '')\n"
	     "\tfi\n"
	     "\tmapfile -t COMPREPLY < <(compgen \"${values[@]}\" -- \"$current\")\n"
	     "}\ncomplete -F _bputrace bputrace");
}

static void print_zsh_option(const struct option_spec *spec, const char *spelling)
{
	g_autoptr(GString) text = g_string_new(spec->help);
	g_autofree char *choices = choices_of(spec);

	g_string_replace(text, "]", "\\]", 0);
	g_string_prepend(g_string_append_c(text, ']'), "[");
	g_string_prepend(g_string_prepend(text, spelling), "*");
	/* A second colon makes the value optional, as a flag's word is. */
	if (choices)
		g_string_append_printf(text, "%s:%s:(%s)", spec->arg ? "" : ":",
				       spec->arg ?: spec->name, choices);
	else if (spec->arg)
		g_string_append_printf(text, ":%s:%s", spec->arg, kind_of(spec)->zsh);
	g_autofree char *quoted = g_shell_quote(text->str);

	printf("\t\t%s \\\n", quoted);
}

static void print_zsh_command(const struct command_spec *command)
{
	g_autoptr(GPtrArray) options = help_options(command->bit);

	printf("%s)\n\t_arguments -s -S \\\n", command->name);
	POINTERS_FOREACH (const struct option_spec, spec, options) {
		g_autofree char *name = g_strdup_printf("--%s%s", spec->name, spec->arg ? "=" : "");

		print_zsh_option(spec, name);
		if (spec->letter)
			print_zsh_option(spec,
					 (char[]){ '-', spec->letter, spec->arg ? '+' : 0, 0 });
	}
	printf("\t\t'%s'\n\t;;\n", launches(command) ? "*:::command:_normal" : "*: : ");
}

void print_zsh_completion(void)
{
	puts("#compdef bputrace\nlocal command=live\nlocal -a commands=(");
	for (const struct command_spec *command = command_table; command->name; command++) {
		g_autofree char *text = g_strdup_printf("%s:%s", command->name, command->help);
		g_autofree char *quoted = g_shell_quote(text);

		printf("\t%s\n", quoted);
	}
	puts(")\n"
	     "if ((CURRENT == 2)) && [[ $PREFIX != (-*|*/*) ]]; then\n"
	     "\t_describe command commands\n\treturn\n"
	     "elif ((CURRENT > 2 && ${commands[(I)${(b)words[2]}:*]})); then\n"
	     "\tcommand=$words[2]\n\tshift words\n\t((CURRENT--))\n"
	     "fi\ncase $command in");
	for (const struct command_spec *command = command_table; command->name; command++)
		print_zsh_command(command);
	puts("esac");
}
