/* Built twice, with NAME and HELPER defined, so that two libraries take turns at one address. */
#include "keep.h"

static KEEP int HELPER(int value)
{
	return value * 3;
}

KEEP int NAME(int value)
{
	return HELPER(value) + 1;
}
