/* What kernel_access.h gives to BPF, for the tracer, which reads a sleeping thread itself. */
#pragma once

#include <stdbool.h>
#include <sys/uio.h>

#include "schema/python.h"

#define PYTHON_STEP static

struct python_reader {
	struct python_capture capture;
	int pid;
	void (*send)(void *context, const struct python_record *record);
	void *context;
};

static bool python_read(struct python_capture *c, void *to, __u64 size, __u64 address)
{
	struct iovec local = { to, size }, remote = { (void *)(unsigned long)address, size };

	return process_vm_readv(((struct python_reader *)c)->pid, &local, 1, &remote, 1, 0) ==
	       (ssize_t)size;
}

static bool python_send(struct python_capture *c)
{
	struct python_reader *reader = (struct python_reader *)c;

	reader->send(reader->context, &c->record);
	return true;
}

static void python_repeat(__u32 limit, long (*step)(__u32, void *), struct python_capture *c)
{
	for (__u32 i = 0; i < limit && !step(i, &c); i++)
		continue;
}

/* A thread is read only once, so nothing is worth remembering. */
#define python_recall(c, key) ((void)(key), 0)
#define python_remember(c, key, id, is_unique) ((void)(key))
