/* Threads that the governor has to mute in turn, beside one whose calls must all be kept. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "keep.h"

static volatile int phase;
static volatile long total;

KEEP void hot(void)
{
	total++;
}

KEEP void tick(void)
{
	total++;
}

KEEP void *burn(void *unused)
{
	while (phase == 0)
		hot();
	while (phase == 1)
		hot();
	while (phase == 2)
		hot();
	while (phase == 3)
		hot();
	return unused;
}

KEEP void steady(void)
{
	for (int i = 1; i <= 2000; i++) {
		tick();
		usleep(200);
		phase = i / 500;
	}
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, burn, NULL);
	steady();
	pthread_join(thread, NULL);
	puts("done");
	return 0;
}
