/*
 * churn dlopen | fork | spawn | thread: after each SIGUSR1, does that for a tenth of a second, and
 * prints how often and in how many microseconds. SIGUSR2 has it fork a child that stays and works.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "keep.h"

#define SLICE_US 100000

static volatile long total;

KEEP static void work(void)
{
	total++;
}

static long now_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void churn(const char *kind)
{
	pthread_t thread;
	pid_t child = -1;

	if (strcmp(kind, "dlopen") == 0)
		dlclose(dlopen("libm.so.6", RTLD_NOW));
	else if (strcmp(kind, "spawn") == 0)
		posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){ "true", NULL }, NULL);
	else if (strcmp(kind, "thread") != 0)
		child = fork();
	else if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
		pthread_join(thread, NULL);
	if (child == 0)
		_exit(0);
	if (child > 0)
		waitpid(child, NULL, 0);
}

static void work_in_child(void)
{
	if (fork())
		return;
	for (pid_t parent = getppid(); getppid() == parent; usleep(10000))
		work();
	_exit(0);
}

int main(int argc, char **argv)
{
	sigset_t signals;

	if (argc != 2)
		return 2;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	for (int number; sigwait(&signals, &number) == 0;) {
		long start = now_us(), count = 0;

		if (number == SIGUSR2)
			work_in_child();
		for (; now_us() - start < SLICE_US; count++)
			churn(argv[1]);
		printf("%ld %ld\n", count, now_us() - start);
	}
	return 0;
}
