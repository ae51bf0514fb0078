#include "keep.h"

static void count_down(int left);
static void (*volatile next_step)(int) = count_down;
static volatile int ticks;

static KEEP void tick(void)
{
	ticks++;
}

static KEEP void count_down(int left)
{
	tick();
	if (left)
		next_step(left - 1);
}

int main(void)
{
	count_down(2);
	return ticks != 3;
}
