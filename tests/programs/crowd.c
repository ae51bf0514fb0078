/* Twice over, has more threads inside a call at once than BPF has slots for. */
#include <err.h>
#include <pthread.h>

#include "keep.h"

#define THREADS 1500
#define STACK_BYTES (1 << 17)

static pthread_barrier_t everyone;
static volatile int total;

KEEP void before_meeting(void)
{
	total++;
}

KEEP void after_meeting(void)
{
	total--;
}

KEEP void *meet(void *unused)
{
	before_meeting();
	pthread_barrier_wait(&everyone);
	after_meeting();
	return unused;
}

int main(void)
{
	static pthread_t threads[THREADS];
	pthread_attr_t small_stack;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, STACK_BYTES);
	pthread_barrier_init(&everyone, NULL, THREADS);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < THREADS; i++)
			if (pthread_create(&threads[i], &small_stack, meet, NULL))
				errx(1, "no room for thread %d", i);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	}
	return 0;
}
