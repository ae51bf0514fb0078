/* Makes calls at a steady rate by the clock, whatever they cost, and prints how many. */
#include <stdio.h>
#include <time.h>

#include "keep.h"

#define CALLS 60000
#define INTERVAL_NS 50000

static volatile long total;

KEEP static void paced(void)
{
	total++;
}

static long long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(void)
{
	for (long long due = now_ns(); total < CALLS; due += INTERVAL_NS) {
		while (now_ns() < due)
			continue;
		paced();
	}
	printf("%ld\n", total);
	return 0;
}
