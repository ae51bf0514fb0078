/* The main thread waits for a mutex that another holds, then sleeps. Prints the holder's id. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "keep.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;

static int main_thread_sleeps(void)
{
	FILE *file = fopen("/proc/self/stat", "r");
	char text[256] = "";
	int sleeps = fgets(text, sizeof(text), file) && strstr(text, ") S ");

	fclose(file);
	return sleeps;
}

static void *hold(void *unused)
{
	pthread_setname_np(pthread_self(), "holder");
	printf("%d\n", gettid());
	pthread_mutex_lock(&mutex);
	pthread_barrier_wait(&locked);
	/* The C library sets the word to 2 once there is a waiter. */
	while (*(volatile int *)&mutex != 2 || !main_thread_sleeps())
		usleep(1000);
	usleep(5000);
	pthread_mutex_unlock(&mutex);
	return unused;
}

KEEP static void take_lock(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

KEEP static void nap(void)
{
	usleep(20000);
}

int main(void)
{
	pthread_t holder;

	pthread_barrier_init(&locked, NULL, 2);
	pthread_create(&holder, NULL, hold, NULL);
	pthread_barrier_wait(&locked);
	take_lock();
	pthread_join(holder, NULL);
	nap();
	return 0;
}
