/* Prints the man page, the command reference or a shell's completion. */
#include "packaging/reference.h"

#include <glib.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} kinds[] = { { "man", print_man_page },
		      { "markdown", print_markdown },
		      { "bash", print_bash_completion },
		      { "zsh", print_zsh_completion } };

	for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(kinds); i++) {
		if (g_str_equal(argv[1], kinds[i].name)) {
			kinds[i].print();
			return fclose(stdout) != 0;
		}
	}
	fputs("usage: reference man|markdown|bash|zsh\n", stderr);
	return 2;
}
