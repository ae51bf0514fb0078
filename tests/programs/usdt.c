/* USDT probes: with arguments, behind a semaphore, in a thread and in a child. */
#define _SDT_HAS_SEMAPHORES 1

#include <pthread.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEMAPHORE(name) __attribute__((section(".probes"))) volatile unsigned short name##_semaphore

SEMAPHORE(shop_open);
SEMAPHORE(shop_sale);
SEMAPHORE(shop_audit);
SEMAPHORE(shop_weigh);
SEMAPHORE(staff_arrive);
SEMAPHORE(clock_tick);

volatile double weight = 1.5;

__attribute__((noinline)) void sell(const char *item, int change)
{
	DTRACE_PROBE3(shop, sale, item, change, 7);
}

static void *work(void *number)
{
	DTRACE_PROBE1(staff, arrive, (long)number);
	return NULL;
}

static void day(void)
{
	pthread_t thread;
	char item[] = "tea";

	DTRACE_PROBE(shop, open);
	sell(item, -5);
	if (shop_audit_semaphore)
		DTRACE_PROBE1(shop, audit, 42);
	DTRACE_PROBE1(shop, weigh, weight);
	pthread_create(&thread, NULL, work, (void *)1);
	pthread_join(thread, NULL);
}

static void *tick_while_watched(void *unused)
{
	while (!clock_tick_semaphore)
		usleep(1000);
	while (clock_tick_semaphore)
		DTRACE_PROBE(clock, tick);
	dprintf(STDERR_FILENO, "the ticks have ended\n");
	return unused;
}

/*
 * With an argument, it lives a day for each line of its input and reports the semaphore. With two,
 * it also ticks flat out while that is traced.
 */
int main(int argc, char **argv)
{
	pthread_t ticker;

	(void)argv;
	if (argc > 2)
		pthread_create(&ticker, NULL, tick_while_watched, NULL);
	while (argc > 1 && getchar() != EOF) {
		day();
		dprintf(STDOUT_FILENO, "%d\n", shop_audit_semaphore);
	}
	if (argc > 1)
		return 0;
	day();
	if (fork() == 0)
		work((void *)2);
	wait(NULL);
	return 0;
}
