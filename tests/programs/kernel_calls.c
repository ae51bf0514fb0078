/* Makes system calls and takes page faults in known functions. The argument chooses which. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

#define UNASSIGNED_SYSCALL 999
#define FAULT_US 30000
#define QUICK_FAULTS 1000

/* It has a page to itself, which is not in memory until the kernel reads it. */
static const char untouched[3 << 17] = { [3 << 16] = '/', 'n', 'o', 'n', 'e' };

static long must(long result)
{
	if (result < 0) {
		perror("kernel_calls");
		exit(1);
	}
	return result;
}

KEEP void save(const char *path)
{
	int fd = must(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));

	must(write(fd, "hello", 5));
	must(lseek(fd, 5000000000, SEEK_SET));
	must(close(fd));
}

KEEP int miss(const char *path)
{
	return access(path, R_OK) + 1;
}

static void files(void)
{
	char path[400];

	save("notes \"1\".txt");
	miss(&untouched[3 << 16]);
	miss((const char *)8);
	memset(path, 'x', sizeof(path));
	path[sizeof(path) - 1] = '\0';
	miss(path);
	syscall(UNASSIGNED_SYSCALL);
}

KEEP void talk(int client, int listener, const void *address, socklen_t size)
{
	char reply[8];

	must(connect(client, address, size));
	int server = must(accept(listener, NULL, NULL));

	must(write(client, "ping", 4));
	must(read(server, reply, sizeof(reply)));
}

/* Prints the server's port and the client's. */
static void sockets(void)
{
	struct sockaddr_in ip = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un local = { AF_UNIX, "shop.sock" };
	socklen_t size = sizeof(ip);
	int listener = must(socket(AF_INET, SOCK_STREAM, 0));
	int client = must(socket(AF_INET, SOCK_STREAM, 0));

	must(bind(listener, (void *)&ip, size));
	must(listen(listener, 1));
	must(getsockname(listener, (void *)&ip, &size));
	talk(client, listener, &ip, size);
	printf("%u ", ntohs(ip.sin_port));
	must(getsockname(client, (void *)&ip, &size));
	printf("%u\n", ntohs(ip.sin_port));
	listener = must(socket(AF_UNIX, SOCK_STREAM, 0));
	must(bind(listener, (void *)&local, sizeof(local)));
	must(listen(listener, 1));
	talk(must(socket(AF_UNIX, SOCK_STREAM, 0)), listener, &local, sizeof(local));
}

static void *serve_fault(void *argument)
{
	int fd = *(int *)argument;
	struct uffd_msg message;

	must(read(fd, &message, sizeof(message)));
	usleep(FAULT_US);
	must(ioctl(fd, UFFDIO_ZEROPAGE,
		   &(struct uffdio_zeropage){
			   .range = { message.arg.pagefault.address, getpagesize() } }));
	return NULL;
}

/* The fault comes right after a call has returned. */
KEEP int touch(const volatile char *page)
{
	getppid();
	return *page + 1;
}

KEEP void touch_many(char *pages)
{
	for (size_t i = 0; i < QUICK_FAULTS; i++)
		(void)((volatile char *)pages)[i * 4096];
}

static void *map(size_t size)
{
	return mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Prints the address of the slow fault. */
static void faults(void)
{
	int fd = must(syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY));
	char *page = map(getpagesize());
	pthread_t server;

	must(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	must(ioctl(fd, UFFDIO_REGISTER,
		   &(struct uffdio_register){ .range = { (size_t)page, getpagesize() },
					      .mode = UFFDIO_REGISTER_MODE_MISSING }));
	pthread_create(&server, NULL, serve_fault, &fd);
	touch(page);
	pthread_join(server, NULL);
	touch_many(map(QUICK_FAULTS * 4096));
	printf("%p\n", page);
}

KEEP void spawn(const char *program)
{
	if (must(fork()) == 0)
		execl(program, program, "nothing", NULL);
	must(wait(NULL));
}

KEEP int rare(void)
{
	return access("rare", F_OK) + 1;
}

/* It is in the kernel for most of its time. */
static void storm(long rounds)
{
	for (long round = 0; round != rounds; round++) {
		for (int i = 0; i < 2000; i++)
			getppid();
		rare();
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "files"))
		files();
	else if (!strcmp(mode, "sockets"))
		sockets();
	else if (!strcmp(mode, "faults"))
		faults();
	else if (!strcmp(mode, "spawn"))
		spawn(argv[0]);
	else if (!strcmp(mode, "storm") && argc > 2)
		storm(atol(argv[2]));
	return 0;
}
