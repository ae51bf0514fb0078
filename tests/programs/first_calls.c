/* Calls functions for the first time, directly and through a pointer, here and after two spawns. */
#include <fcntl.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "levels.h"

LEVEL(leaf, total++)
LEVEL(inner, leaf())
LEVEL(outer, inner())
LEVEL(direct, outer())
LEVEL(beneath_pointer, leaf())
LEVEL(pointed_at, beneath_pointer())

static void (*volatile pointer)(void) = pointed_at;

LEVEL(indirect, pointer())
LEVEL(both, (direct(), indirect()))

int main(int argc, char **argv)
{
	DTRACE_PROBE(first_calls, start);
	/* A FIFO keeps it here. */
	if (argc > 1)
		close(open(argv[1], O_RDONLY));
	both();
	if (argc > 1)
		return 0;
	if (fork() == 0) {
		both();
		return execl(argv[0], argv[0], "/", NULL);
	}
	return wait(NULL) < 0;
}
