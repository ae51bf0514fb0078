/* Threads, a fork, an exec, a longjmp and a loaded library, for uftrace to record. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf escape;

static int leaf(int value)
{
	return value + 1;
}

static int middle(int value)
{
	return leaf(value) + leaf(-value);
}

static void nap(void)
{
	usleep(2000);
}

static void *worker(void *unused)
{
	middle(1);
	nap();
	middle(2);
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void run_child(const char *program)
{
	pid_t child = fork();

	if (child == 0) {
		middle(3);
		if (program)
			execl(program, program, "plain", NULL);
		exit(0);
	}
	waitpid(child, NULL, 0);
}

static void jump_back(void)
{
	longjmp(escape, 1);
}

static void run_jump(void)
{
	if (!setjmp(escape))
		jump_back();
	leaf(4);
}

static void run_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*entry)(int) = library ? dlsym(library, "library_entry") : NULL;

	if (entry)
		entry(5);
}

int library_entry(int value)
{
	return middle(value);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";

	if (strcmp(mode, "threads") == 0)
		run_threads();
	else if (strcmp(mode, "fork") == 0)
		run_child(NULL);
	else if (strcmp(mode, "exec") == 0)
		run_child(argv[0]);
	else if (strcmp(mode, "jump") == 0)
		run_jump();
	else if (strcmp(mode, "library") == 0)
		run_library(argv[2]);
	middle(6);
	nap();
	return 0;
}
