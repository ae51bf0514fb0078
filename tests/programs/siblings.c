/* Several processes reach the same functions for the first time at the same moment. */
#include <sys/wait.h>
#include <unistd.h>

#include "levels.h"

#define CHILDREN 2

LEVEL(sixth, total++)
LEVEL(fifth, sixth())
LEVEL(fourth, fifth())
LEVEL(third, fourth())
LEVEL(second, third())
LEVEL(first, second())

int main(void)
{
	int gate[2], pid = 1;
	char nothing;

	if (pipe(gate))
		return 1;
	for (int i = 0; i < CHILDREN && pid; i++)
		pid = fork();
	/* The read ends when the last of them has closed its end. */
	close(gate[1]);
	if (read(gate[0], &nothing, 1))
		return 1;
	first();
	while (wait(NULL) > 0)
		continue;
	return 0;
}
