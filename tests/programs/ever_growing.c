/*
 * Keeps a tracer's plan growing. Two threads call functions that are new to it, through pointers,
 * and one of them forks and execs. It counts its steps in a file that the test maps too.
 */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ever_growing.h"
#include "keep.h"

#define FUNCTIONS 256

extern char **environ;

static volatile int never;
static struct progress *progress;
static const char *self;

KEEP static void leaf(void)
{
	never = 0;
}

#define TIMES_4(code) code code code code
#define TIMES_64(code) TIMES_4(TIMES_4(TIMES_4(code)))
#define DEFINE(n)                          \
	KEEP static void function##n(void) \
	{                                  \
		if (never == 1##n) {       \
			TIMES_64(leaf();)  \
		}                          \
		leaf();                    \
		never = 0;                 \
	}
#define NAME(n) function##n,
#define EACH_4(make, n) make(n##0) make(n##1) make(n##2) make(n##3)
#define EACH_16(make, n) EACH_4(make, n##0) EACH_4(make, n##1) EACH_4(make, n##2) EACH_4(make, n##3)
#define EACH_64(make, n) \
	EACH_16(make, n##0) EACH_16(make, n##1) EACH_16(make, n##2) EACH_16(make, n##3)
#define EACH(make) EACH_64(make, 0) EACH_64(make, 1) EACH_64(make, 2) EACH_64(make, 3)

EACH(DEFINE)

static void (*volatile const functions[FUNCTIONS])(void) = { EACH(NAME) };

KEEP static void call_next(void)
{
	functions[__atomic_fetch_add(&progress->calls, 1, __ATOMIC_RELAXED) % FUNCTIONS]();
	never = 0;
}

static int spawn(unsigned step)
{
	char *arguments[] = { (char *)self, "child", NULL };
	int pid = 0;

	if (step % 3 == 0)
		return posix_spawn(&pid, self, NULL, NULL, arguments, environ) ? -1 : pid;
	pid = fork();
	if (pid)
		return pid;
	call_next();
	if (step % 3 == 1)
		execv(self, arguments);
	_exit(step % 3 == 1);
}

KEEP static void *run_lane(void *steps)
{
	unsigned *step = steps;

	while (!__atomic_load_n(&progress->ends, __ATOMIC_RELAXED)) {
		int status = 0;

		call_next();
		if (step == &progress->steps[0] &&
		    (waitpid(spawn(*step), &status, 0) < 0 || status))
			exit(1);
		usleep(2000);
		__atomic_add_fetch(step, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	self = argv[0];
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED,
			open(PROGRESS_FILE, O_RDWR | O_CLOEXEC), 0);
	if (progress == MAP_FAILED)
		return 1;
	if (argc > 1) {
		call_next();
		return 0;
	}
	progress->pid = getpid();
	pthread_create(&thread, NULL, run_lane, &progress->steps[1]);
	run_lane(&progress->steps[0]);
	pthread_join(thread, NULL);
	__atomic_store_n(&progress->has_ended, 1, __ATOMIC_RELAXED);
	return 0;
}
