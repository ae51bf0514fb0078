/* Switches tracing off in one call and on in another, while a second thread is inside a third. */
#include <pthread.h>

#include "effects.h"

LEAF(stop)
LEAF(start)
LEAF(leaf)

static pthread_barrier_t barrier;

static KEEP void idle(void)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	leaf();
	EFFECT();
}

static KEEP void *worker(void *unused)
{
	idle();
	EFFECT();
	return unused;
}

static KEEP void first(void)
{
	stop();
	leaf();
	EFFECT();
}

static KEEP void inner(void)
{
	start();
	leaf();
	EFFECT();
}

static KEEP void second(void)
{
	inner();
	leaf();
	EFFECT();
}

int main(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	first();
	if (pthread_create(&thread, NULL, worker, NULL) != 0)
		return 1;
	pthread_barrier_wait(&barrier);
	second();
	pthread_barrier_wait(&barrier);
	return pthread_join(thread, NULL);
}
