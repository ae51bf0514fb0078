/*
 * Calls a hot command and a rare one through one pointer. SIGUSR1 asks for one rare call, SIGUSR2
 * for one hot call that is slow, and SIGHUP turns the load off or on. It prints a line for each.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "keep.h"

#define SLOW_US 2100000

static volatile sig_atomic_t wants_rare, wants_slow, wants_switch;
static volatile long total;

KEEP static void leaf(void)
{
	total++;
}

KEEP static void hot(void)
{
	for (int i = 0; i < 2000; i++)
		total++;
	leaf();
	if (wants_slow) {
		wants_slow = 0;
		usleep(SLOW_US);
		puts("slow");
	}
	total++;
}

KEEP static void rare(void)
{
	usleep(10000);
	total++;
}

static void (*volatile commands[])(void) = { hot, rare };

KEEP static void dispatch(int command)
{
	commands[command]();
	total++;
}

static void on_signal(int number)
{
	*(number == SIGUSR1 ? &wants_rare : number == SIGUSR2 ? &wants_slow : &wants_switch) = 1;
}

int main(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, on_signal);
	signal(SIGHUP, on_signal);
	puts("ready");
	for (int is_busy = 1;; dispatch(0)) {
		if (wants_rare) {
			wants_rare = 0;
			dispatch(1);
			puts("rare");
		}
		if (wants_switch) {
			wants_switch = 0;
			is_busy = !is_busy;
			puts("switched");
		}
		if (!is_busy)
			usleep(10000);
	}
}
