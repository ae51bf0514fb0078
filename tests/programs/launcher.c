/* A launcher and, with -DLIBRARY, the library that does its work. */
#include <unistd.h>

#include "effects.h"

void engine_start(void);
void engine_step(void);

#ifdef LIBRARY
LEAF(innermost)

static KEEP void inner(void)
{
	innermost();
	EFFECT();
}

KEEP void engine_step(void)
{
	inner();
	effects = getppid();
}

void engine_start(void)
{
	engine_step();
	engine_step();
}
#else
int main(void)
{
	engine_start();
	return 0;
}
#endif
