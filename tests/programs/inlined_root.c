/* One call of `step` is a call, and one is a copy of it. */
#include "effects.h"

static inline __attribute__((always_inline)) void step(void)
{
	EFFECT();
}

LEAF(whole)

static void (*volatile pointer)(void) = step;

int main(void)
{
	step();
	pointer();
	whole();
	return 0;
}
