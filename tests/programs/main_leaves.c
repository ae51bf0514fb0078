/* The main thread exits, and another one goes on calling until the file "enough" exists. */
#include <pthread.h>
#include <unistd.h>

#include "keep.h"

static volatile int total;

KEEP void after_main(void)
{
	total++;
}

static void *carry_on(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	for (int round = 0; round < 12000 && access("enough", F_OK); round++) {
		after_main();
		usleep(10000);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, carry_on, (void *)pthread_self());
	pthread_exit(NULL);
}
