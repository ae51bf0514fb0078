/* For each count on its input, calls step() that many times and prints its process id and a sum. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "keep.h"

static KEEP double step(unsigned number, double sum)
{
	return sum + number % 8 * 0.25;
}

static KEEP double batch(unsigned count)
{
	double sum = 0;

	for (unsigned i = 0; i < count; i++)
		sum = step(i, sum);
	return sum;
}

int main(void)
{
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		printf("%d %.2f\n", getpid(), batch(strtoul(line, NULL, 10)));
		fflush(stdout);
	}
	return 0;
}
