/* Calls IFUNCs of the C library and of its own. With an argument, it does so for each line of
 * input. */
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "effects.h"

LEAF(beneath)

static KEEP void narrow(void)
{
	beneath();
	EFFECT();
}

static KEEP void wide(void)
{
	beneath();
	effects = effects + 2;
}

__attribute__((used)) static void (*pick(void))(void)
{
	return effects ? wide : narrow;
}

void own(void) __attribute__((ifunc("pick")));

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
long cloned(long value)
{
	return value * effects;
}

static size_t (*volatile measure)(const char *);

KEEP void round_of_calls(const char *text)
{
	struct timeval now;

	for (int i = 0; i < 100; i++) {
		effects = (long)strlen(text);
		effects = cloned(i);
		own();
		gettimeofday(&now, NULL);
	}
#ifdef BY_POINTER
	measure = strlen;
#endif
	if (measure)
		effects = (long)measure(text);
}

#ifndef LIBRARY
int main(int argc, char **argv)
{
	if (argc == 1)
		round_of_calls(argv[0]);
	while (argc > 1 && getchar() == '\n') {
		round_of_calls(argv[0]);
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}
#endif
