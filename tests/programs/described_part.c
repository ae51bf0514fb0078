/* The second unit of described.cc. */
#include "keep.h"

int in_c(const char *text, short count);

KEEP int in_c(const char *text, short count)
{
	return *text + count;
}
