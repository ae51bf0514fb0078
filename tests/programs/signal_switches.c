/*
 * Obeys a line of input at a time, and answers each: "a" to "d" call a function, "handle" and
 * "reset" change what SIGUSR1 does, and a number raises that signal.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "effects.h"

LEAF(step_a)
LEAF(step_b)
LEAF(step_c)
LEAF(step_d)

static volatile sig_atomic_t handled;

static void count(int number)
{
	handled += number == SIGUSR1;
}

int main(void)
{
	static void (*const steps[])(void) = { step_a, step_b, step_c, step_d };
	char line[16];

	while (fgets(line, sizeof(line), stdin)) {
		if (*line >= 'a' && *line <= 'd')
			steps[*line - 'a']();
		else if (*line == 'h' || *line == 'r')
			signal(SIGUSR1, *line == 'h' ? count : SIG_DFL);
		else
			raise((int)strtol(line, NULL, 10));
		printf("%d %d\n", getpid(), handled);
		fflush(stdout);
	}
	return 7;
}
