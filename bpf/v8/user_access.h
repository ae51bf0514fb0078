/*
 * What kernel_access.h gives to BPF, for the tracer, which reads a sleeping thread's heap itself.
 */
#pragma once

#include <stdbool.h>
#include <sys/uio.h>

#include "schema/v8.h"

#define V8_STEP static

struct v8_reader {
	struct v8_capture capture;
	void (*send)(void *context, const struct v8_record *record);
	bool (*is_known)(void *context, __u64 id);
	void *context;
	__u64 slot;
};

static bool v8_read(struct v8_capture *c, void *to, __u64 size, __u64 address)
{
	struct iovec local = { to, size }, remote = { (void *)(unsigned long)address, size };

	return process_vm_readv(c->pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool v8_send(struct v8_capture *c, __u64 size __attribute__((unused)))
{
	struct v8_reader *reader = (struct v8_reader *)c;

	reader->send(reader->context, &c->record);
	return true;
}

static void v8_repeat(__u32 limit, long (*step)(__u32, void *), struct v8_capture *c)
{
	for (__u32 i = 0; i < limit && !step(i, &c); i++)
		continue;
}

static __u64 *v8_known_slot(struct v8_capture *c, __u64 id)
{
	struct v8_reader *reader = (struct v8_reader *)c;

	reader->slot = reader->is_known(reader->context, id) ? id : 0;
	return &reader->slot;
}
