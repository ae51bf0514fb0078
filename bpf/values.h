/* Sends the arguments and results that a probe can see, each as a record ahead of its hit. */
#pragma once

#include "bpf/common.h"
#include "schema/values.h"

/* No string lies in the first page, and a failed read costs a fault. */
#define LOWEST_POINTER 4096

const volatile bool reads_values;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_VALUE_SETS);
	__type(key, __u32);
	__type(value, struct value_set);
} value_sets SEC(".maps");

static __always_inline __u64 register_value(const __u64 *registers, __u64 number)
{
	barrier_var(number);
	return number < ARCH_REGISTER_COUNT ? registers[number] : 0;
}

static __always_inline const struct value_set *find_value_set(__u32 id)
{
	return reads_values && id ? bpf_map_lookup_elem(&value_sets, &id) : NULL;
}

/* None of these reads faults a page in, because the target itself may never have touched it. */
static __always_inline bool read_word(struct ring_value *value, const struct ring_hit *hit,
				      const __u64 *registers, bool floats_are_saved)
{
	const struct value_read *read = &value->read;
	__u64 base = read->source == VALUE_ON_STACK ? hit->frame : hit->stack_pointer;

	if (read->source >= VALUE_V8_HANDLE)
		return false;
	if (read->source == VALUE_IN_FLOAT_REGISTER)
		return floats_are_saved && arch_read_float(read->number, &value->word);
	if (read->source != VALUE_IN_REGISTER)
		return bpf_probe_read_user(&value->word, sizeof(value->word),
					   (void *)(base + read->offset)) == 0;
	value->word = register_value(registers, read->number);
	return true;
}

static __always_inline long read_c_string(struct ring_string *string, __u64 address)
{
	long size = bpf_probe_read_user_str(string->text, sizeof(string->text), (void *)address);

	return size > 0 ? size - 1 : -1;
}

static __always_inline long read_std_string(struct ring_string *string, __u64 address)
{
	__u64 text = 0, length = 0;

	if (bpf_probe_read_user(&text, sizeof(arch_word), (void *)address) ||
	    bpf_probe_read_user(&length, sizeof(arch_word), (void *)(address + sizeof(arch_word))))
		return -1;
	barrier_var(length);
	if (length > MAX_STRING_BYTES + 1)
		length = MAX_STRING_BYTES + 1;
	return bpf_probe_read_user(string->text, length, (void *)text) ? -1 : (long)length;
}

static __always_inline void send_string(const struct ring_value *value)
{
	__u64 address = (arch_word)value->word;
	struct ring_string *string = bpf_ringbuf_reserve(&ring, sizeof(*string), 0);

	if (!string)
		return;
	string->value = *value;
	string->length = address < LOWEST_POINTER		 ? -1
			 : value->read.follow == FOLLOW_C_STRING ? read_c_string(string, address)
								 : read_std_string(string, address);
	bpf_ringbuf_submit(string, BPF_RB_NO_WAKEUP);
}

/*
 * A value that cannot be read is not sent, and the tracer marks it unavailable. The function is
 * global, since otherwise Linux 6.1 verifies its loop for each path that leads here.
 */
__noinline int send_values(const struct value_set *set, const struct ring_hit *hit,
			   const struct thread_state *thread, bool floats_are_saved)
{
	if (!reads_values || !set || !hit || !thread ||
	    bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > ring_limit)
		return 0;
	struct ring_value value = { .head = hit->head };
	value.head.kind = RING_VALUE;
#pragma nounroll
	for (__u32 i = 0; i < MAX_VALUE_READS && i < set->count; i++) {
		value.read = set->reads[i];
		if (!read_word(&value, hit, thread->registers, has_btf && floats_are_saved))
			continue;
		if (value.read.follow)
			send_string(&value);
		else
			bpf_ringbuf_output(&ring, &value, sizeof(value), BPF_RB_NO_WAKEUP);
	}
	return 0;
}
