/*
 * event_loops epoll | poll | select: a loop of 200 turns, of which one computes and one sleeps.
 * event_loops lookups: a pool thread that polls for replies, and is idle between its jobs.
 * event_loops shared: two threads at one epoll instance, of which one takes a long job.
 */
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "keep.h"

#define TURNS 200
#define STALL_MS 400

static volatile long total;
static int epoll_fd;

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

KEEP static void crunch(void)
{
	for (long end = now_ms() + STALL_MS + 1; now_ms() < end;) {
		for (int i = 0; i < 100000; i++)
			total++;
	}
}

KEEP static void doze(void)
{
	usleep(STALL_MS * 1000);
	total++;
}

KEEP static void wait_in(const char *call)
{
	if (strcmp(call, "poll") == 0)
		total += poll(&(struct pollfd){ .fd = epoll_fd, .events = POLLIN }, 1, 1);
	else if (strcmp(call, "select") == 0)
		total += select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = 1000 });
	else
		total += epoll_wait(epoll_fd, &(struct epoll_event){ 0 }, 1, 1);
}

KEEP static void *run_loop(void *call)
{
	for (int turn = 0; turn < TURNS; turn++) {
		wait_in(call);
		if (turn == TURNS / 4)
			crunch();
		if (turn == TURNS / 2)
			doze();
	}
	return NULL;
}

KEEP static void look_up(void)
{
	volatile char reply[4096];

	for (int i = 0; i < 4; i++) {
		reply[i] = 0;
		wait_in("poll");
	}
	total += reply[0];
}

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc != 2)
		return 2;
	epoll_fd = epoll_create1(0);
	if (strcmp(argv[1], "lookups") == 0) {
		for (int job = 0; job < 3; job++) {
			look_up();
			doze();
		}
	} else if (strcmp(argv[1], "shared") == 0) {
		wait_in("epoll");
		pthread_create(&other, NULL, run_loop, "epoll");
		run_loop("epoll");
		pthread_join(other, NULL);
	} else {
		run_loop(argv[1]);
	}
	return 0;
}
