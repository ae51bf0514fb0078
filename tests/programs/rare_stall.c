/*
 * rare_stall CALLS PERIOD [threads | crash | child-crash | wait]
 * Serves CALLS requests, of which the middle one of every PERIOD takes 50 ms.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

#define STALL_US 50000

static volatile long served;

KEEP static void stall(void)
{
	usleep(STALL_US);
	served++;
}

KEEP static void request(int is_slow)
{
	if (is_slow)
		stall();
	served++;
}

static void *request_on_thread(void *is_slow)
{
	request(is_slow != NULL);
	return NULL;
}

KEEP static void serve(long calls, long period, int on_threads)
{
	for (long i = 0; i < calls; i++) {
		int is_slow = period && i % period == period / 2;
		pthread_t thread;

		if (!on_threads)
			request(is_slow);
		else if (pthread_create(&thread, NULL, request_on_thread, is_slow ? &i : NULL) == 0)
			pthread_join(thread, NULL);
	}
}

KEEP static void crash(void)
{
	raise(SIGSEGV);
	served++;
}

KEEP static void wait_for_input(void)
{
	puts("waiting");
	fflush(stdout);
	served += getchar();
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	const char *mode = argc > 3 ? argv[3] : "";

	serve(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10), strcmp(mode, "threads") == 0);
	if (strcmp(mode, "crash") == 0 || (strcmp(mode, "child-crash") == 0 && fork() == 0))
		crash();
	wait(NULL);
	if (strcmp(mode, "wait") == 0 || strcmp(mode, "child-crash") == 0)
		wait_for_input();
	return 0;
}
