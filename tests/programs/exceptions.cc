// Exceptions that pass destructors, are thrown again, and are caught further out.
#include <cstdio>

#include "effects.h"

LEAF(handled)
LEAF(after)
LEAF(release)

struct Guard {
	KEEP ~Guard()
	{
		release();
		EFFECT();
	}
};

static KEEP void thrower(int value)
{
	if (value)
		throw value;
}

static KEEP void plain(int value)
{
	thrower(value);
	after();
}

static KEEP void guarded(int value)
{
	Guard guard;

	plain(value);
}

static KEEP void rethrower(int value)
{
	try {
		guarded(value);
	} catch (int) {
		handled();
		throw;
	}
}

static KEEP void catcher(int value)
{
	try {
		rethrower(value);
	} catch (int caught) {
		handled();
		effects = effects + caught;
	}
	after();
}

int main(int argc, char **)
{
	catcher(argc);
	catcher(argc - 1);
	catcher(argc);
	std::printf("%ld\n", effects);
	return 3;
}
