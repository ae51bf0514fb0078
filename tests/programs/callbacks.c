/* The C library calls back into each root here, which never names the callback itself. */
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>

#include "effects.h"

LEAF(deepest)

static KEEP void deeper(void)
{
	deepest();
	EFFECT();
}

static KEEP int compare(const void *left, const void *right)
{
	deeper();
	return *(const int *)left - *(const int *)right;
}

static KEEP void once(void)
{
	deeper();
	EFFECT();
}

static KEEP void on_signal(int number)
{
	deeper();
	effects = number;
}

static KEEP void farewell(void)
{
	deeper();
	effects = 1;
}

__attribute__((constructor)) static KEEP void first_of_all(void)
{
	deeper();
	effects = 2;
}

__attribute__((destructor)) static KEEP void last_of_all(void)
{
	deeper();
	effects = 3;
}

static volatile struct {
	int (*compare)(const void *, const void *);
	void (*once)(void);
	void *(*search)(const void *, const void *, size_t, size_t,
			int (*)(const void *, const void *));
} table;

static KEEP void sorts(void)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, 2, sizeof(*numbers), table.compare);
	EFFECT();
}

static KEEP void searches(void)
{
	int number = 1;
	size_t count = 1;

	table.search(&number, &number, 1, sizeof(number), table.compare);
	effects = lfind(&number, &number, &count, sizeof(number), table.compare) != NULL;
}

static KEEP void initialises(void)
{
	static pthread_once_t control = PTHREAD_ONCE_INIT;

	pthread_once(&control, table.once);
	EFFECT();
}

static KEEP void is_interrupted(void)
{
	raise(SIGUSR1);
	EFFECT();
}

static KEEP void loads(const char *path)
{
	dlclose(dlopen(path, RTLD_NOW));
	EFFECT();
}

static KEEP void leaves(void)
{
	exit(0);
}

int main(int argc, char **argv)
{
	table.compare = compare;
	table.once = once;
	table.search = bsearch;
	signal(SIGUSR1, on_signal);
	atexit(farewell);
	sorts();
	searches();
	initialises();
	is_interrupted();
	if (argc > 1)
		loads(argv[1]);
	leaves();
}
