/* Recursion, sleeps, threads, a fork or an exec, as the first argument says. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void nap(const char *why)
{
	usleep(500 * strlen(why));
}

static void *work(void *why)
{
	fib(4);
	nap(why);
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, work, "thread");
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static void run_child(const char *program)
{
	if (fork() > 0) {
		wait(NULL);
		return;
	}
	fib(2);
	if (program)
		execl(program, program, "plain", NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";

	work("main");
	if (strcmp(mode, "threads") == 0)
		run_threads();
	else if (strcmp(mode, "fork") == 0)
		run_child(NULL);
	else if (strcmp(mode, "exec") == 0)
		run_child(argv[0]);
	else if (strcmp(mode, "exit") == 0)
		exit(0);
	return fib(3) != 2;
}
