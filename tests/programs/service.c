/*
 * Stands in for a live service. It runs the commands on its input, one a line, and answers each
 * with a line. It fails if a wait is interrupted, as it would be by a stop or by ptrace.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

static volatile long total;
static volatile int spinning;
static int poller;

KEEP void step(void)
{
	total++;
}

KEEP void rare(void)
{
	total++;
}

KEEP void work(long count)
{
	for (long i = 0; i < count; i++)
		step();
	total++;
}

KEEP void nap(void)
{
	usleep(50000);
	total++;
}

KEEP void spin_inner(void)
{
	while (spinning)
		continue;
}

KEEP void *spin(void *unused)
{
	spin_inner();
	rare();
	return unused;
}

KEEP void *churn(void *unused)
{
	for (long round = 1; spinning; round++) {
		step();
		if (round % 1000000 == 0)
			rare();
	}
	return unused;
}

KEEP void child_loop(void)
{
	for (int round = 0; round < 6000 && access("release-child", F_OK); round++) {
		step();
		usleep(10000);
	}
	_exit(0);
}

KEEP void callback(void)
{
	rare();
	total++;
}

KEEP void handle(const char *command)
{
	static void (*volatile pointer)(void) = callback;
	static pthread_t thread;

	if (strncmp(command, "work ", 5) == 0) {
		work(strtol(command + 5, NULL, 10));
	} else if (strcmp(command, "nap") == 0) {
		nap();
	} else if (strcmp(command, "spin") == 0 || strcmp(command, "churn") == 0) {
		spinning = 1;
		pthread_create(&thread, NULL, *command == 's' ? spin : churn, NULL);
	} else if (strcmp(command, "indirect") == 0) {
		pointer();
	} else if (strcmp(command, "stop") == 0) {
		spinning = 0;
		pthread_join(thread, NULL);
	} else if (strcmp(command, "fork") == 0 && fork() == 0) {
		child_loop();
	} else if (strcmp(command, "exec") == 0) {
		execl("/proc/self/exe", "service", (char *)NULL);
	}
	total++;
}

KEEP int next_command(char *command, size_t size)
{
	struct epoll_event event;
	size_t length = 0;

	if (epoll_wait(poller, &event, 1, -1) < 0) {
		perror("epoll_wait");
		exit(1);
	}
	while (length < size - 1 && read(0, &command[length], 1) == 1 && command[length] != '\n')
		length++;
	command[length] = '\0';
	return length && strcmp(command, "quit") != 0;
}

KEEP int serve(void)
{
	char command[64];

	while (next_command(command, sizeof(command))) {
		handle(command);
		dprintf(1, "done\n");
	}
	return 0;
}

KEEP int start(void)
{
	poller = epoll_create1(EPOLL_CLOEXEC);
	epoll_ctl(poller, EPOLL_CTL_ADD, 0, &(struct epoll_event){ .events = EPOLLIN });
	dprintf(1, "ready\n");
	return serve();
}

/* Both main and start leave by a tail jump, so neither is on the stack. */
int main(void)
{
	return start();
}
