/* Calls whose page faults, memory use and stores are known exactly. Each argument is a step. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

#define PAGE 4096

volatile int level = 7;
static volatile short small;
volatile long long wide;
/* Nothing else lies in its page, which is therefore not resident before the first store. */
volatile char lonely __attribute__((section(".lonely"), aligned(1 << 16))) = 3;
char large[9];
__thread int own;
static jmp_buf escape;

/* It is a leaf whose stores a slid probe would pass. */
KEEP static void touch(volatile char *memory, int pages)
{
	for (int i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
}

KEEP static void relay(char *memory, int pages)
{
	touch(memory, pages);
}

static void (*volatile by_pointer)(char *, int) = relay;

KEEP static char *map(int pages)
{
	char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

KEEP static char *grow(int pages)
{
	char *memory = map(pages);

	touch(memory, pages);
	return memory;
}

KEEP static int shrink(char *memory, int pages)
{
	return munmap(memory, pages * PAGE) + 1;
}

/* Another thread faults on the same CPU meanwhile. */
KEEP static int share(char *memory, pthread_barrier_t *barrier)
{
	touch(memory, 2);
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	touch(memory + 2 * PAGE, 2);
	return 0;
}

KEEP static void escapes(void)
{
	longjmp(escape, 1);
}

/* No later call is the first to use a page of the stack, the code or the library. */
KEEP static void warm_up(void)
{
	volatile char stack[8 * PAGE];
	char *memory = map(1);

	for (int i = 0; i < 8; i++)
		stack[i * PAGE] = 1;
	munmap(memory, stack[0] * PAGE);
}

static void *work(void *pages)
{
	warm_up();
	touch(map((long)pages), (long)pages);
	return NULL;
}

static void *disturb(void *barrier)
{
	char *memory = map(50);

	for (int round = 0; round < 2; round++) {
		pthread_barrier_wait(barrier);
		memset(memory, 1, round * 50 * PAGE);
		pthread_barrier_wait(barrier);
	}
	return NULL;
}

KEEP static void idle(void)
{
	__asm__ volatile("");
}

/* It has a page of code to itself, which its first probe turns from shared to private. */
KEEP __attribute__((section(".distant"), aligned(PAGE))) static int distant(void)
{
	idle();
	return 1;
}

KEEP static int reach(int (*far)(void))
{
	return far() + 1;
}

KEEP static void store(void)
{
	level = 42;
	idle();
	small = -2;
	lonely = 4;
}

KEEP static void nap(void)
{
	usleep(20000);
	idle();
}

KEEP static void stores(void)
{
	idle();
	store();
	wide = 1LL << 40;
	idle();
	level = 7;
	nap();
	idle();
}

KEEP static int move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

static void step(const char *name)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	warm_up();
	if (!strcmp(name, "touch")) {
		touch(map(3), 3);
		by_pointer(map(5), 5);
	} else if (!strcmp(name, "grow")) {
		shrink(grow(10), 10);
	} else if (!strcmp(name, "reach")) {
		distant();
		reach(distant);
		reach(distant);
	} else if (!strcmp(name, "thread")) {
		pthread_create(&thread, NULL, work, (void *)7);
		pthread_join(thread, NULL);
	} else if (!strcmp(name, "fork")) {
		if (!fork()) {
			work((void *)9);
			store();
			_exit(0);
		}
		wait(NULL);
	} else if (!strcmp(name, "share")) {
		move_to(sched_getcpu());
		pthread_barrier_init(&barrier, NULL, 2);
		pthread_create(&thread, NULL, disturb, &barrier);
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		share(map(4), &barrier);
		pthread_join(thread, NULL);
	} else if (!strcmp(name, "escape")) {
		if (!setjmp(escape))
			escapes();
	} else if (!strcmp(name, "stores")) {
		stores();
	} else if (!strncmp(name, "cpu", 3)) {
		move_to(atoi(name + 3));
	}
}

/* With no arguments it is a service: it takes steps from its input, and answers each. */
int main(int argc, char **argv)
{
	char line[32];

	for (int i = 1; i < argc; i++)
		step(argv[i]);
	while (argc == 1 && puts("ready") && !fflush(stdout) && scanf("%31s", line) == 1)
		step(line);
	return 0;
}
