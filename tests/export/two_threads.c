/* A few hundred calls with arguments on each of two threads, for uftrace to record. */
#include <pthread.h>
#include <stddef.h>

static int leaf(int number, const char *text)
{
	return number + text[0];
}

static void *branch(void *unused)
{
	for (int i = 0; i < 300; i++)
		leaf(i, "a \"quoted\" word");
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, branch, NULL);
	branch(NULL);
	return pthread_join(thread, NULL);
}
