/* One slow call among many short ones. A forked child says whether it has their breakpoint. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

#define SHORT_CALLS 20000

static volatile int total;

KEEP void brief(void)
{
	total++;
}

KEEP void slow(void)
{
	usleep(200000);
	total++;
}

int main(void)
{
	unsigned char first_byte;

	for (int i = 0; i < SHORT_CALLS; i++)
		brief();
	slow();
	if (fork())
		return wait(NULL) < 0;
	/* The kernel clears it as the link closes, a moment after the fork. */
	for (int i = 0; i < 1000 && (first_byte = *(volatile unsigned char *)brief) == 0xcc; i++)
		usleep(10000);
	printf("%#x\n", first_byte);
	return 0;
}
