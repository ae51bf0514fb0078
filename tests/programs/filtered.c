/* A small tree with one slow branch, for the filters to cut. */
#include <unistd.h>

#include "effects.h"

#ifndef NAP_US
#define NAP_US 1000
#endif

LEAF(tiny)

static KEEP void beta(void)
{
	tiny();
	effects = getppid();
}

static KEEP void alpha(void)
{
	beta();
	tiny();
	EFFECT();
}

static KEEP void nap(void)
{
	effects = usleep(NAP_US);
}

static KEEP void slow(void)
{
	tiny();
	nap();
	EFFECT();
}

#line 1 "elsewhere.c"
static KEEP void omega(void)
{
	beta();
	EFFECT();
}

int main(void)
{
	alpha();
	slow();
	omega();
	return 0;
}
