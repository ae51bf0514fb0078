/*
 * A timer interrupts a loop of calls, mostly inside their stubs. The argument says what the handler
 * does. Prints how many calls of work() and of in_handler() there were, and in which thread.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

#define SIGNALS 3000
#define SIGNALS_PER_FORK 50
#define STACK_BYTES (64 << 10)
/* The loop sets the timer, so a slow handler cannot starve it. */
#define DELAY_US 20

static volatile long works, handler_calls, signals;
static volatile sig_atomic_t is_armed, is_child;
static sigjmp_buf landing;

static KEEP void work(void)
{
	works++;
}

static KEEP void in_handler(void)
{
	handler_calls++;
}

static KEEP void only_return(int number)
{
	signals += number == SIGALRM;
	is_armed = 0;
}

static KEEP void make_calls(int number)
{
	in_handler();
	in_handler();
	only_return(number);
}

static KEEP void jump_out(int number)
{
	make_calls(number);
	if (signals % 2)
		siglongjmp(landing, 1);
}

/* The interrupted stub goes on afterwards. */
static KEEP void jump_within(int number)
{
	sigjmp_buf inside;

	if (!sigsetjmp(inside, 0))
		siglongjmp(inside, 1);
	make_calls(number);
}

/* Both processes go on with the interrupted stub. The child takes its time. */
static KEEP void fork_and_return(int number)
{
	make_calls(number);
	if (signals % SIGNALS_PER_FORK == 0 && fork() == 0) {
		is_child = 1;
		usleep(1000);
	}
}

static KEEP void storm(void (*handler)(int), int flags)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	sigsetjmp(landing, 1);
	while (signals < SIGNALS && !is_child) {
		if (!__atomic_exchange_n(&is_armed, 1, __ATOMIC_RELAXED) && !is_child)
			setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = DELAY_US },
				  NULL);
		work();
	}
	signal(SIGALRM, SIG_IGN);
	while (wait(NULL) > 0)
		continue;
	if (!is_child)
		printf("%ld %ld %d\n", works, handler_calls, gettid());
}

/* With a second argument, the handler's stack lies above the frames that it interrupts. */
static KEEP void storm_on_either_stack(void (*handler)(int))
{
	char above[STACK_BYTES];

	sigaltstack(&(stack_t){ .ss_sp = above, .ss_size = sizeof(above) }, NULL);
	storm(handler, arguments[0] ? SA_ONSTACK : 0);
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

#define STORM(handler)                          \
	static void run_##handler(void)         \
	{                                       \
		storm_on_either_stack(handler); \
	}
STORM(only_return)
STORM(make_calls)
STORM(jump_out)
STORM(jump_within)
STORM(fork_and_return)

static void *storm_in_thread(void *alarm)
{
	pthread_sigmask(SIG_UNBLOCK, alarm, NULL);
	run_make_calls();
	return NULL;
}

/* A later thread starts on a small ring, and moves to a large one during the storm. */
static void run_in_thread(void)
{
	pthread_t thread;
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	if (pthread_create(&thread, NULL, storm_in_thread, &alarm) == 0)
		pthread_join(thread, NULL);
}

CASES(CASE(in_thread), CASE(fork_and_return), CASE(only_return), CASE(make_calls), CASE(jump_out),
      CASE(jump_within))
