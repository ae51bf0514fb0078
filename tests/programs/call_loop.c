/*
 * For each count on its input, goes round a loop of direct calls that many times, on as many
 * threads as its argument says, and prints the nanoseconds of CPU that it took. With a second
 * argument it prints those of the wall clock.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "keep.h"

#define MAX_THREADS 64

static unsigned table[256];

KEEP unsigned mix(unsigned value)
{
	return value * 2654435761U + 1;
}

KEEP unsigned look_up(unsigned key)
{
	return table[key % 256] ^ key;
}

KEEP unsigned store(unsigned key, unsigned value)
{
	unsigned slot = mix(key);

	table[slot % 256] = value;
	return slot;
}

/* Five calls, with this one. */
KEEP unsigned step(unsigned state)
{
	unsigned found = look_up(state);

	return store(found, state) + mix(found) + 1;
}

static void *loop(void *rounds)
{
	unsigned state = 1;

	for (long left = *(long *)rounds; left > 0; left--)
		state = step(state);
	return NULL;
}

static long long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	long others = (argc > 1 ? strtol(argv[1], NULL, 10) : 1) - 1;
	clockid_t clock = argc > 2 ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
	pthread_t threads[MAX_THREADS];
	char line[32];

	while (others < MAX_THREADS && fgets(line, sizeof(line), stdin)) {
		long rounds = strtol(line, NULL, 10);
		long long start = clock_ns(clock);

		for (long i = 0; i < others; i++)
			pthread_create(&threads[i], NULL, loop, &rounds);
		loop(&rounds);
		for (long i = 0; i < others; i++)
			pthread_join(threads[i], NULL);
		printf("%lld\n", clock_ns(clock) - start);
		fflush(stdout);
	}
	return 0;
}
