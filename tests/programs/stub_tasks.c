/* Makes calls in new threads and processes, in the way that its argument names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "cases.h"
#include "effects.h"

#define CALLS 20000
#define STACK_BYTES (64 << 10)
/* More than there are rings. */
#define CROWD 300
#define SELF "/proc/self/exe"

LEAF(in_parent)
LEAF(in_child)
LEAF(in_thread)
LEAF(in_fiber)

static KEEP void parent_calls(void)
{
	for (int i = 0; i < CALLS; i++)
		in_parent();
	EFFECT();
}

static KEEP int child_calls(void *unused)
{
	for (int i = 0; i < CALLS; i++)
		in_child();
	return unused != NULL;
}

static void await(int pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "the child failed");
}

static KEEP int by_fork(void)
{
	int pid = fork();

	if (!pid)
		_exit(child_calls(NULL));
	return pid;
}

static KEEP int by_vfork(void)
{
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
	int pid = vfork();

	if (!pid)
		_exit(child_calls(NULL));
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
	return pid;
}

static KEEP int by_spawn(void)
{
	int pid;

	return posix_spawn(&pid, SELF, NULL, NULL, (char *[]){ SELF, "child", NULL }, environ)
		       ? -1
		       : pid;
}

static KEEP int by_exec(void)
{
	int pid = fork();

	if (!pid)
		_exit(execl(SELF, SELF, "child", NULL));
	return pid;
}

/* The child runs at the same time as its parent, with the same thread pointer. */
static KEEP int by_clone(void)
{
	static _Alignas(16) char stack[STACK_BYTES];

	return clone(child_calls, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);
}

static KEEP void beside_child(int (*start)(void))
{
	parent_calls();
	int pid = start();

	parent_calls();
	await(pid);
	parent_calls();
	EFFECT();
}

#define BESIDE_CHILD(way)               \
	static void run_##way(void)     \
	{                               \
		beside_child(by_##way); \
	}
BESIDE_CHILD(fork)
BESIDE_CHILD(vfork)
BESIDE_CHILD(spawn)
BESIDE_CHILD(exec)
BESIDE_CHILD(clone)

static void run_child(void)
{
	child_calls(NULL);
}

static void run_replace(void)
{
	parent_calls();
	execl(SELF, SELF, "child", NULL);
}

static pthread_barrier_t barrier;

static KEEP void *thread_calls(void *waits)
{
	for (int i = 0; i < 1000; i++) {
		in_thread();
		if (waits && i % 250 == 0)
			pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void run_threads(void *(*body)(void *), void *argument, int count)
{
	pthread_t threads[CROWD];

	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, body, argument))
			errx(1, "no thread");
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* The C library gives each the stack, and so the thread pointer, of one that has just ended. */
static void run_churn(void)
{
	for (int i = 0; i < CROWD / 2; i++)
		run_threads(thread_calls, NULL, 2);
}

static void run_crowd(void)
{
	pthread_barrier_init(&barrier, NULL, CROWD);
	run_threads(thread_calls, &barrier, CROWD);
}

static ucontext_t fiber_context, host_context;

static KEEP void fiber(void)
{
	for (;;) {
		for (int i = 0; i < 100; i++)
			in_fiber();
		swapcontext(&fiber_context, &host_context);
	}
}

static KEEP void *host(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	for (int i = 0; i < 100; i++) {
		pthread_mutex_lock(&lock);
		swapcontext(&host_context, &fiber_context);
		pthread_mutex_unlock(&lock);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void run_moving_fiber(void)
{
	static char stack[STACK_BYTES];

	getcontext(&fiber_context);
	fiber_context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&fiber_context, fiber, 0);
	pthread_barrier_init(&barrier, NULL, 2);
	run_threads(host, NULL, 2);
}

static KEEP int use_plugin(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_NOW);
	int sum = 0;

	if (!library)
		errx(1, "%s", dlerror());
	int (*function)(int) = (int (*)(int))dlsym(library, name);

	for (int i = 0; i < 100; i++)
		sum += function(i);
	dlclose(library);
	return sum;
}

static KEEP void *load_plugins(void *unused)
{
	int sum = 0;

	for (int i = 0; i < 10; i++)
		sum += use_plugin("./first.so", "first") + use_plugin("./second.so", "second");
	printf("%d\n", sum);
	return unused;
}

static void run_plugins(void)
{
	load_plugins(NULL);
}

static void run_plugins_in_threads(void)
{
	run_threads(load_plugins, NULL, 3);
}

/* The plan grows into each of these when grow() calls it, while other threads are running it. */
#define STAGE(n)                                  \
	static KEEP unsigned inner##n(unsigned x) \
	{                                         \
		return x * (n) + 1;               \
	}                                         \
	static KEEP unsigned stage##n(unsigned x) \
	{                                         \
		return inner##n(inner##n(x)) + 7; \
	}
#define NAME(n) stage##n,
#define EACH_4(make, n) make(n##1) make(n##2) make(n##3) make(n##4)
#define EACH(make) EACH_4(make, 1) EACH_4(make, 2) EACH_4(make, 3) EACH_4(make, 4)

EACH(STAGE)

static unsigned (*volatile const stages[])(unsigned) = { EACH(NAME) };
static size_t stage;

static KEEP void *run_alongside(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (size_t i; (i = __atomic_load_n(&stage, __ATOMIC_RELAXED)) < COUNT(stages);) {
		unsigned factor = 11 + i / 4 * 10 + i % 4;

		if (stages[i](2) != (2 * factor + 1) * factor + 8)
			errx(1, "wrong result");
	}
	return unused;
}

static KEEP void grow(void)
{
	for (size_t i = 0; i < COUNT(stages); i++) {
		for (int round = 0; round < 1000; round++)
			stages[i](round);
		__atomic_store_n(&stage, i + 1, __ATOMIC_RELAXED);
	}
}

static void run_growth(void)
{
	pthread_t threads[2];

	pthread_barrier_init(&barrier, NULL, COUNT(threads) + 1);
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_create(&threads[i], NULL, run_alongside, NULL);
	pthread_barrier_wait(&barrier);
	grow();
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
}

LEAF(switch_on)
LEAF(switch_off)

static KEEP void *switched_calls(void *unused)
{
	for (int phase = 0; phase < 3; phase++) {
		thread_calls(NULL);
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

/* Only the second of the other thread's three phases lies between the switches. */
static void run_switches(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, switched_calls, NULL);
	for (int phase = 0; phase < 3; phase++) {
		pthread_barrier_wait(&barrier);
		if (phase == 0)
			switch_on();
		else
			switch_off();
		pthread_barrier_wait(&barrier);
	}
	pthread_join(thread, NULL);
}

CASES(CASE(fork), CASE(vfork), CASE(spawn), CASE(exec), CASE(clone), CASE(child), CASE(replace),
      CASE(churn), CASE(crowd), CASE(moving_fiber), CASE(plugins), CASE(plugins_in_threads),
      CASE(growth), CASE(switches))
