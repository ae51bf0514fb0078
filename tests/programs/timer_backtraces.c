/* Walks its stack from a timer, as a profiler does. Prints how many walks met a false address. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define WALKS 10000
/* The handler, the kernel's trampoline, and the interrupted instruction, which may be a stub's. */
#define OWN_FRAMES 3

static volatile sig_atomic_t walks, false_walks;
static volatile long sink;
static void *outermost;

static void walk(int signal)
{
	void *frames[32];
	int count = backtrace(frames, 32);

	(void)signal;
	false_walks += count > OWN_FRAMES && frames[count - 1] != outermost;
	walks++;
}

/* A push moves together with the call that follows it. */
KEEP static long calls_at_once(long value)
{
	return labs(value) + getpagesize();
}

/* Its returns have little room, and other rules for unwinding than the code around them. */
KEEP static long returns_early(long value)
{
	/* A walk by the wrong rule takes one of these for a return address. */
	volatile long locals[4] = { 1, 2, 3, 4 };

	if (value & 1)
		return value;
	long first = calls_at_once(value) + locals[value & 3];

	sink = first * value + 12345678;
	sink = first ^ value ^ 87654321;
	return value & 2 ? first : first + calls_at_once(first) + value;
}

int main(void)
{
	struct itimerval timer = { { 0, 50 }, { 0, 50 } };
	void *frames[32];

	outermost = frames[backtrace(frames, 32) - 1];
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = walk, .sa_flags = SA_RESTART }, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
	for (long i = 0; walks < WALKS; i++)
		sink = returns_early(i);
	signal(SIGALRM, SIG_IGN);
	printf("%d\n", false_walks);
	return 0;
}
