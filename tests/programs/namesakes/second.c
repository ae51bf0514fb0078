#include "namesakes.h"

static volatile long sink;

__attribute__((noinline)) static void worker(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink += i;
}

void run_second(long rounds)
{
	for (int i = 0; i < 5; i++)
		worker(rounds);
}
