/* With -DLIBRARY, a library in which one function makes calls and one does not; else its user. */
#include <string.h>

#include "effects.h"

void delegates(void);
void computes(void);

#ifdef LIBRARY
LEAF(hidden)

void delegates(void)
{
	hidden();
	EFFECT();
}

void computes(void)
{
	EFFECT();
}
#else
int main(int argc, char **argv)
{
	delegates();
	computes();
	effects = (long)strlen(argv[argc - 1]);
	return 0;
}
#endif
