/* Installs a handler, and then raises its signal for each line of input. */
#include <signal.h>
#include <stdio.h>

#include "effects.h"

LEAF(deeper)

static KEEP void on_signal(int number)
{
	deeper();
	effects = number;
}

static KEEP void is_interrupted(void)
{
	raise(SIGRTMAX);
	EFFECT();
}

int main(void)
{
	signal(SIGRTMAX, on_signal);
	while (getchar() != EOF) {
		is_interrupted();
		puts("done");
		fflush(stdout);
	}
	return 0;
}
