/* Calls with arguments of each width and sign. With an argument, it makes them for each line. */
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "effects.h"

LEAF(minus)
LEAF(zero)
LEAF(plus)
LEAF(huge)

/* Shows the sign of an argument in the tree, so that no test needs to record it. */
#define SHOW(value)                     \
	do {                            \
		if (!(value))           \
			zero();         \
		else if ((value) > 100) \
			huge();         \
		else if ((value) > 0)   \
			plus();         \
		else                    \
			minus();        \
		EFFECT();               \
	} while (0)

KEEP void narrow(int value)
{
	SHOW(value);
}

KEEP void wide(int64_t value)
{
	SHOW(value);
}

KEEP void natural(unsigned value)
{
	SHOW(value);
}

KEEP void late(double scale, long a, long b, long c, long d, long e, long f, short value)
{
	effects = (long)scale + a + b + c + d + e + f;
	SHOW(value);
}

KEEP void forks(int value)
{
	if (fork() == 0) {
		SHOW(value);
		_exit(0);
	}
	wait(NULL);
	EFFECT();
}

static void (*volatile by_pointer)(int) = narrow;

static KEEP void round_of_calls(void)
{
	narrow(-1000000);
	narrow(0);
	by_pointer(3);
	wide(-5);
	wide(3000000000);
	natural(1);
	natural(4000000000);
	late(1, 0, 0, 0, 0, 0, 0, -2);
	late(1, 0, 0, 0, 0, 0, 1, 2);
	EFFECT();
}

int main(int argc, char **argv)
{
	while (argv[1] && getchar() != EOF) {
		round_of_calls();
		puts("done");
		fflush(stdout);
	}
	if (argc == 1) {
		round_of_calls();
		forks(-1);
		forks(1);
	}
	return 0;
}
