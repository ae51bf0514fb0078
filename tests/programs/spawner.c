/* Starts other code in the way that its argument names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

#define ROUNDS 5

static volatile int total;
static char *again[] = { "./spawner", "child", NULL };

KEEP void first_after_fork(void)
{
	total++;
}

KEEP void first_after_exec(void)
{
	total++;
}

KEEP void back_in_parent(int pid)
{
	int status;

	/* A stop that the tracer caused would show up here. */
	waitpid(pid, &status, WUNTRACED | WCONTINUED);
	printf("status %x\n", status);
	fflush(stdout);
}

KEEP void *exec_again(void *unused)
{
	execv(again[0], again);
	return unused;
}

KEEP void *outlive_main(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	first_after_fork();
	return NULL;
}

KEEP void use_plugin(const char *path, const char *name)
{
	void *plugin = dlopen(path, RTLD_NOW);
	int (*function)(int) = (int (*)(int))dlsym(plugin, name);

	printf("%d\n", function(1));
	dlclose(plugin);
}

KEEP void spawn(const char *how)
{
	pthread_t thread;
	int pid = 0;

	if (strcmp(how, "fork") == 0 && (pid = fork()) == 0) {
		first_after_fork();
		_exit(3);
	}
	// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
	if (strcmp(how, "vfork") == 0 && (pid = vfork()) == 0) {
		execv(again[0], again);
		_exit(9);
	}
	if (strcmp(how, "posix_spawn") == 0)
		posix_spawn(&pid, again[0], NULL, NULL, again, environ);
	if (strcmp(how, "thread_exec") == 0) {
		pthread_create(&thread, NULL, exec_again, NULL);
		pthread_join(thread, NULL);
	}
	if (strcmp(how, "main_exit") == 0) {
		pthread_create(&thread, NULL, outlive_main, (void *)pthread_self());
		pthread_exit(NULL);
	}
	if (strcmp(how, "dlopen") == 0) {
		use_plugin("./libred.so", "red");
		use_plugin("./libblue.so", "blue");
	}
	if (pid)
		back_in_parent(pid);
	total++;
}

int main(int argc, char **argv)
{
	if (argc < 2 || strcmp(argv[1], "child") == 0) {
		first_after_exec();
		return 4;
	}
	for (int round = 0; round < ROUNDS; round++)
		spawn(argv[1]);
	return 0;
}
