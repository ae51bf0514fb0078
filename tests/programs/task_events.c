/* Starts a thread and then a process, each of which renames itself outside work(). */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) void work(void)
{
}

static void *run(void *name)
{
	prctl(PR_SET_NAME, name);
	work();
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, "helper");
	pthread_join(thread, NULL);
	if (fork() == 0)
		run("child");
	else
		wait(NULL);
	return 0;
}
