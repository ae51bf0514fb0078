/* The records of system calls and page faults in the ring, and what BPF reads for each call. */
#pragma once

#include "schema/ring.h"

enum kernel_ring_kind {
	RING_SYSCALL = 160,  /* struct ring_syscall */
	RING_SYSCALL_RETURN, /* struct ring_syscall_return */
	RING_PAGE_FAULT,     /* struct ring_page_fault */
};

enum kernel_ring_flag {
	RING_BEGAN_EARLIER = 1 << 0, /* system call: the thread was found asleep in it */
	RING_MAJOR_FAULT = 1 << 1,
};

/* A system call's id is its number. This one stands for all higher numbers, and for other ABIs. */
#define OTHER_SYSCALL 1023
#define SYSCALL_IDS (OTHER_SYSCALL + 1)
#define SYSCALL_ARGUMENTS 6
#define SYSCALL_BUFFERS 2
#define MAX_PATH_BYTES 256

/* A minor fault that is shorter than this is not sent. */
#define SLOW_FAULT_NS 100000

enum syscall_flag {
	SYSCALL_WANTED = 1 << 0,
	SYSCALL_WANTS_STACK = 1 << 1,
	/* The last buffer is a socket address, and the next argument is its length. */
	SYSCALL_HAS_ADDRESS = 1 << 2,
};

/* Arguments count from 1, and 0 is none. */
struct syscall_spec {
	__u8 flags;
	__u8 descriptor;
	__u8 buffers[SYSCALL_BUFFERS];
};

enum descriptor_kind {
	DESCRIPTOR_CLOSED,
	DESCRIPTOR_FILE, /* the bytes are the last part of its path */
	DESCRIPTOR_PIPE,
	DESCRIPTOR_SOCKET, /* the bytes are the peer's IP address, or the path of either end */
};

struct ring_descriptor {
	__u8 kind;
	__u8 family;
	__u16 protocol;
	__u16 peer_port; /* in network byte order */
	__u16 own_port;
	__u32 length; /* above the size of `bytes` if they were cut */
	__u8 bytes[108];
};

/* What an argument points to. */
struct ring_buffer_copy {
	__s32 length; /* -1 if unreadable. A path may end sooner, and above MAX_PATH_BYTES is cut */
	char bytes[MAX_PATH_BYTES + 4];
};

/* It ends after the last member that the call's spec asks for. */
struct ring_syscall {
	struct ring_head head;
	__u16 id;
	__u16 cost_ns;	 /* of making this record */
	__u32 lost;	 /* how many kernel calls the thread has dropped since its last record */
	__u64 goroutine; /* its id, or 0 */
	__u64 arguments[SYSCALL_ARGUMENTS]; /* for OTHER_SYSCALL, the first is the number */
	struct ring_descriptor descriptor;
	struct ring_buffer_copy buffers[SYSCALL_BUFFERS];
};
_Static_assert(sizeof(struct ring_syscall) == 728, "ring system call");

struct ring_syscall_return {
	struct ring_head head;
	__u64 result;
	__u32 cost_ns;
	__u32 padding;
};
_Static_assert(sizeof(struct ring_syscall_return) == 32, "ring system call return");

/* The head has the time of its end. */
struct ring_page_fault {
	struct ring_head head;
	__u64 start;
	__u64 address;
	__u64 pc;
	__u64 stack_pointer;
	__u64 goroutine;
};
_Static_assert(sizeof(struct ring_page_fault) == 56, "ring page fault");
