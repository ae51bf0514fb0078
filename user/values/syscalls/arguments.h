/* What follows from a system call's signature: its specs for BPF and the trace, and its payloads.
 */
#pragma once

#include <glib.h>

#include "schema/kernel_calls.h"
#include "user/values/value_list.h"

/* Without BTF, BPF cannot tell what a descriptor stands for. */
struct syscall_format {
	const char *signature; /* as in table.h */
	bool names_descriptors;
};

/* It is not yet SYSCALL_WANTED. */
struct syscall_spec syscall_reads(struct syscall_format format);
/* Appends uftrace's spec of the arguments, and the lines of the enums that it names. */
void syscall_describe(struct syscall_format format, GString *spec, GString *enums);

/* Finds the text at an address that BPF could not read. Sets `*length` as in a ring_buffer_copy. */
struct text_finder {
	const char *(*find)(void *context, uint64_t address, int *length);
	void *context;
};

void syscall_encode(struct syscall_format format, const struct ring_syscall *record,
		    struct text_finder finder, struct value_payload *payload);

/* These append to a payload, which needs no further padding once it is ended. */
void payload_add_integer(struct value_payload *payload, int64_t value, unsigned size);
void payload_add_text(struct value_payload *payload, const char *text, size_t length);
void payload_end(struct value_payload *payload);
