/* Ways to leave a function other than by returning. The argument names one. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "effects.h"

#define STACK_BYTES (64 << 10)

LEAF(before)
LEAF(after)

static jmp_buf landing;
static sigjmp_buf signal_landing;

static KEEP void jumper(void)
{
	longjmp(landing, 1);
}

static KEEP void middle(void)
{
	before();
	jumper();
	after();
}

static KEEP void run_longjmp(void)
{
	for (volatile int round = 0; round < 2; round++) {
		if (!setjmp(landing))
			middle();
		after();
	}
}

static KEEP void returning_handler(int number)
{
	before();
	effects += number;
}

static KEEP void jumping_handler(int number)
{
	before();
	siglongjmp(signal_landing, number);
}

static KEEP void interrupted(int number)
{
	raise(number);
	after();
}

static KEEP void handle_on(void *memory)
{
	sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = STACK_BYTES }, NULL);
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = returning_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	sigaction(SIGUSR2,
		  &(struct sigaction){ .sa_handler = jumping_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	interrupted(SIGUSR1);
	if (!sigsetjmp(signal_landing, 1))
		interrupted(SIGUSR2);
	after();
}

/* One signal stack lies far below the frames that it interrupts, and one just above them. */
static KEEP void run_signals(void)
{
	static char far_below[STACK_BYTES];
	char just_above[STACK_BYTES];

	handle_on(far_below);
	handle_on(just_above);
	EFFECT();
}

static ucontext_t scheduler, fibers[2];

static KEEP void yield(int self)
{
	swapcontext(&fibers[self], &scheduler);
	EFFECT();
}

static KEEP void fiber(int self)
{
	before();
	yield(self);
	after();
	EFFECT();
}

static KEEP void resume(int which)
{
	swapcontext(&scheduler, &fibers[which]);
	EFFECT();
}

static KEEP void prepare(int which, char *stack)
{
	getcontext(&fibers[which]);
	fibers[which].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
	fibers[which].uc_link = &scheduler;
	makecontext(&fibers[which], (void (*)(void))fiber, 1, which);
}

static KEEP void schedule(char *stacks)
{
	prepare(0, stacks);
	prepare(1, stacks + STACK_BYTES);
	for (int turn = 0; turn < 4; turn++)
		resume(turn % 2);
	after();
}

static KEEP void run_fibers(void)
{
	static char stacks[2 * STACK_BYTES];

	schedule(stacks);
	EFFECT();
}

static KEEP void run_nested_fibers(void)
{
	char stacks[2 * STACK_BYTES];

	schedule(stacks);
	EFFECT();
}

static KEEP void clean_up(void *message)
{
	puts(message);
}

static KEEP void cancelled(void)
{
	pthread_cancel(pthread_self());
	pthread_testcancel();
	after();
}

static KEEP void *worker(void *unused)
{
	pthread_cleanup_push(clean_up, "cleaned up");
	cancelled();
	pthread_cleanup_pop(0);
	return unused;
}

static KEEP void run_cancel(void)
{
	pthread_t thread;
	void *result;

	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, &result);
	effects = result == PTHREAD_CANCELED;
}

static KEEP void look_back(void)
{
	void *addresses[32];
	int count = backtrace(addresses, 32);

	/* The low bits of an address are the same in every run. */
	for (int i = 0; i < count; i++)
		printf("%lx\n", (unsigned long)addresses[i] & 0xfff);
}

static KEEP void run_backtrace(void)
{
	look_back();
	after();
}

static KEEP void farewell(void)
{
	puts("farewell");
	EFFECT();
}

static KEEP void descend(int left)
{
	if (!left)
		exit(7);
	if (left > 0)
		descend(left - 1);
	EFFECT();
}

static KEEP void run_exit(void)
{
	atexit(farewell);
	descend(2);
	after();
}

#define ALLOW(call)                                      \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static KEEP void confined(void)
{
	before();
	_exit(write(STDOUT_FILENO, "confined\n", 9));
}

static KEEP void run_seccomp(void)
{
	static struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(SYS_write),
		ALLOW(SYS_exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { sizeof(rules) / sizeof(*rules), rules };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
		confined();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "longjmp", run_longjmp }, { "signals", run_signals },
		{ "fibers", run_fibers },   { "nested_fibers", run_nested_fibers },
		{ "cancel", run_cancel },   { "backtrace", run_backtrace },
		{ "exit", run_exit },	    { "seccomp", run_seccomp },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0)
			cases[i].run();
	}
	printf("%ld\n", effects);
	return 0;
}
