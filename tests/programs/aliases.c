/* Calls functions that have several names, through pointers, so that only an address tells which.
 */
#include <stdlib.h>
#include <unistd.h>

#include "effects.h"

KEEP void api_implementation(void)
{
	EFFECT();
}

void api(void) __attribute__((weak, alias("api_implementation")));

static void (*volatile own)(void) = api;
static void *(*volatile allocate)(size_t) = malloc;
static void (*volatile release)(void *) = free;
static ssize_t (*volatile put)(int, const void *, size_t) = write;
static off_t (*volatile seek)(int, off_t, int) = lseek;

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

	for (long i = 0; i < rounds; i++) {
		own();
		release(allocate(1));
		if (i == 0) {
			put(STDOUT_FILENO, "", 0);
			seek(-1, 0, SEEK_CUR);
		}
	}
	return 0;
}
