/* Reaches one function by each kind of call. Tests find the lines by their comments. */
#include <unistd.h>

#include "effects.h"

KEEP void callee(void)
{
	EFFECT();
}

static void (*volatile pointer)(void) = callee;

static KEEP void jumps(void)
{
	EFFECT();
	callee(); /* tail */
}

static inline __attribute__((always_inline)) void inlined(void)
{
	callee(); /* inlined */
}

int main(void)
{
	callee();  /* direct */
	pointer(); /* pointer */
	jumps();
	inlined();
	effects = getpid(); /* library */
	return 0;
}
