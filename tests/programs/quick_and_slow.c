/* A quick call that makes the tracer plan many functions, beside a slow one that does not. */
#include <stddef.h>
#include <unistd.h>

#include "effects.h"

LEAF(leaf)

#define STEP(name)                  \
	static KEEP void name(void) \
	{                           \
		leaf();             \
		EFFECT();           \
	}

STEP(one)
STEP(two)
STEP(three)

static void (*volatile const steps[])(void) = { one, two, three };

static KEEP void quick(void)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
		steps[i]();
	EFFECT();
}

static KEEP void slow(void)
{
	effects = usleep(2000);
}

static KEEP void request(void)
{
	quick();
	slow();
	EFFECT();
}

int main(void)
{
	request();
	return 0;
}
