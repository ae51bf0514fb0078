// Unwinds from faults that lie next to probes: with -DTHROWS by an exception, else by backtrace().
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <execinfo.h>

#include "effects.h"

struct Target {
	int (*function)();
	int value;
};

static Target *volatile nowhere;

LEAF(before)

extern "C" {
KEEP int at_entry(Target *target)
{
	return target->value;
}

KEEP int after_call(Target *target)
{
	before();
	return target->value;
}

KEEP int in_call(Target *target)
{
	return target->function() + 1;
}

KEEP int in_tail_call(Target *target)
{
	return target->function();
}

KEEP int in_division(Target *target)
{
	return 1000 / (long)target;
}
}

#ifdef THROWS
static void handler(int number)
{
	throw number;
}

static KEEP void attempt(int (*function)(Target *))
{
	try {
		effects = function(nowhere) + nowhere->value;
	} catch (int number) {
		printf("caught %d\n", number);
	}
}
#else
static sigjmp_buf landing;

static void handler(int number)
{
	void *addresses[32];
	int count = backtrace(addresses, 32);

	// The low bits of an address are the same in every run.
	for (int i = 0; i < count; i++)
		printf("%lx ", (unsigned long)addresses[i] & 0xfff);
	printf("caught %d\n", number);
	siglongjmp(landing, 1);
}

static KEEP void attempt(int (*function)(Target *))
{
	if (!sigsetjmp(landing, 1))
		effects = function(nowhere);
}
#endif

int main()
{
	int (*const functions[])(Target *) = { at_entry, after_call, in_call, in_tail_call,
					       in_division };
	struct sigaction action = {};

	action.sa_handler = handler;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	sigaction(SIGFPE, &action, nullptr);
	for (int round = 0; round < 2; round++) {
		for (auto function : functions)
			attempt(function);
	}
	return 0;
}
