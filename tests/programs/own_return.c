/* Exits with 0 if a function finds its true return address. */
#include <stdint.h>

#include "keep.h"

KEEP uintptr_t looks_back(void)
{
	return (uintptr_t)__builtin_return_address(0);
}

int main(void)
{
	return looks_back() - (uintptr_t)main > 4096;
}
