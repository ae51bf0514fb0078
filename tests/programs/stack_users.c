/* A C program that does one thing with its stack, chosen by a macro. */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

#include "keep.h"

#if defined(JUMPS)
static KEEP int act(void)
{
	jmp_buf back;

	if (!setjmp(back))
		longjmp(back, 1);
	return 1;
}
#elif defined(EXITS_THREAD)
static KEEP int act(void)
{
	pthread_exit(NULL);
}
#elif defined(CANCELS)
static KEEP int act(void)
{
	return pthread_cancel(pthread_self());
}
#elif defined(SWITCHES)
static KEEP int act(void)
{
	static ucontext_t here, there;
	static volatile int switches;

	getcontext(&there);
	return switches++ ? 1 : swapcontext(&here, &there);
}
#elif defined(HAS_SIGNAL_STACK)
static KEEP int act(void)
{
	stack_t old;

	return sigaltstack(NULL, &old);
}
#elif defined(WALKS)
static KEEP int act(void)
{
	void *frames[16];

	return backtrace(frames, 16);
}
#elif defined(LOADS)
static KEEP int act(void)
{
	return dlopen("./libthrower.so", RTLD_NOW) != NULL;
}
#elif defined(CALLS_THROWER)
int catch_around(void (*callback)(void));
void throw_up(void);

static KEEP void between(void)
{
	throw_up();
	puts("not reached");
}

static KEEP int act(void)
{
	return catch_around(between);
}
#else
static KEEP int act(void)
{
	return 0;
}
#endif

/* With an argument, it waits to be killed. */
int main(int argc, char **argv)
{
	(void)argv;
	dprintf(STDOUT_FILENO, "%d\n", act());
	if (argc > 1)
		pause();
	return 0;
}
