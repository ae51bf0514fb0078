/* A call and a tail call through a pointer, which a compiler may send through a retpoline. */
#include "effects.h"

LEAF(called)
LEAF(jumped_to)

static void (*volatile first)(void) = called;
static void (*volatile second)(void) = jumped_to;

static KEEP void dispatches(void)
{
	first();
	second();
}

int main(void)
{
	dispatches();
	EFFECT();
	return 0;
}
