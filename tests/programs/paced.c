/* Calls step() 100 times, in two threads. With a file name, it then runs until that file exists. */
#include <pthread.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void step(void)
{
	sink++;
}

__attribute__((noinline)) static void *fifty_steps(void *unused)
{
	for (int i = 0; i < 50; i++)
		step();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_create(&thread, NULL, fifty_steps, NULL);
	pthread_join(thread, NULL);
	fifty_steps(NULL);
	while (argc > 1 && access(argv[1], F_OK) != 0)
		usleep(10000);
	return 0;
}
