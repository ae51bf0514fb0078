/* Many calls, deep calls and calls on several threads. The argument names one of them. */
#include <pthread.h>
#include <sched.h>

#include "effects.h"

#define THREADS 4

LEAF(leaf)
LEAF(after)

static KEEP void recurse(int left)
{
	if (left > 1)
		recurse(left - 1);
	EFFECT();
}

static void pong(int left);

static KEEP void ping(int left)
{
	EFFECT();
	pong(left);
}

static KEEP void pong(int left)
{
	if (left > 1)
		ping(left - 1);
}

static KEEP void *worker(void *unused)
{
	for (int i = 0; i < 500; i++)
		leaf();
	return unused;
}

static KEEP void *yielder(void *unused)
{
	for (int i = 0; i < 500; i++)
		sched_yield();
	return unused;
}

static KEEP void run_threads(void *(*start)(void *))
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, start, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	int choice = argc > 1 ? *argv[1] : 0;

	if (choice == 'r')
		recurse(3000);
	else if (choice == 's')
		recurse(100);
	else if (choice == 'c')
		ping(5000);
	else
		run_threads(choice == 'y' ? yielder : worker);
	after();
	return 0;
}
