/* Calls three static functions named worker, in two files and a library, 3, 5 and 7 times. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "namesakes.h"

static volatile long sink;

__attribute__((noinline)) static void worker(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink += i;
}

/* With "again", a forked child runs the program once more. */
int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

	for (int i = 0; i < 3; i++)
		worker(rounds);
	run_second(rounds);
	run_library(rounds);
	if (argc > 2 && strcmp(argv[2], "again") == 0 && fork() == 0)
		execl(argv[0], argv[0], (char *)NULL);
	wait(NULL);
	return 0;
}
