/* Runs in two functions that call nothing, for a build without names. */
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void light(void)
{
	for (int i = 0; i < 100000; i++)
		sink += i;
}

__attribute__((noinline)) static void heavy(void)
{
	for (int i = 0; i < 200000; i++)
		sink ^= i;
}

__attribute__((noinline)) static void both(void)
{
	light();
	heavy();
	sink++;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 3)
		both();
	return 0;
}
