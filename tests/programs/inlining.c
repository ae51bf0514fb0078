/* inlining MILLISECONDS [loop]: works in inlined functions. With "loop", between two polls. */
#include "inlining.h"

#include <poll.h>
#include <stdlib.h>

REAL void leaf(unsigned rounds);
REAL void checksum(unsigned rounds);

/* Its first instruction is inlined code. */
void leaf(unsigned rounds)
{
	rotate(rounds);
}

INLINED void relay(unsigned rounds)
{
	leaf(rounds);
	sink++;
}

void checksum(unsigned rounds)
{
	WORK(rounds);
	mix(rounds);
	relay(rounds);
}

int main(int argc, char **argv)
{
	if (argc > 2)
		poll(NULL, 0, 1);
	do
		checksum(400000 + argc);
	while (!has_run_for(strtol(argv[1], NULL, 10)));
	if (argc > 2)
		poll(NULL, 0, 1);
	return 0;
}
