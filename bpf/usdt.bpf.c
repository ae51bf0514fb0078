/*
 * The programs for USDT probes. Each process gets its own copy of this object, because libbpf keeps
 * one table of USDT specs for an object, and detaching is slow. The copies reuse the tracer's ring
 * and thread maps.
 */
#include "schema/usdt.h"
#include "bpf/common.h"

#include <bpf/bpf_tracing.h>

/* libbpf reads the program counter only on kernels without attach cookies. */
#undef PT_REGS_IP
#define PT_REGS_IP(context) 0
#define BPF_USDT_MAX_SPEC_CNT 4096
#define BPF_USDT_MAX_IP_CNT 1
#include <bpf/usdt.bpf.h>

const volatile __u32 space;
__u64 lost_events;

static __always_inline bool begin_event(struct ring_usdt *event, __u64 cookie)
{
	const struct thread_state *thread = find_thread(bpf_get_current_pid_tgid());

	if (!thread)
		return false;
	event->head = make_head(RING_USDT, thread);
	event->space = space;
	event->event = USDT_COOKIE_EVENT(cookie);
	return true;
}

static __always_inline void send_event(struct ring_usdt *event)
{
	tracer_asleep = 1;
	if (!send_bulk(event, sizeof(*event)))
		__sync_fetch_and_add(&lost_events, 1);
}

static __always_inline void send_text(const struct ring_usdt *event, __u8 number, long address)
{
	struct ring_string *string = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > ring_limit
					     ? NULL
					     : bpf_ringbuf_reserve(&ring, sizeof(*string), 0);

	if (!string)
		return;
	long size = bpf_probe_read_user_str(string->text, sizeof(string->text), (void *)address);

	string->value =
		(struct ring_value){ .head = event->head,
				     .read = { .number = number, .follow = FOLLOW_C_STRING },
				     .word = address };
	string->value.head.kind = RING_VALUE;
	string->length = size > 0 ? size - 1 : -1;
	bpf_ringbuf_submit(string, BPF_RB_NO_WAKEUP);
}

SEC("usdt")
int on_usdt(struct pt_regs *context)
{
	struct ring_usdt event = { 0 };
	__u64 cookie = bpf_usdt_cookie(context);

	if (!begin_event(&event, cookie))
		return 0;
	for (int i = 0; i < MAX_USDT_ARGUMENTS; i++) {
		long value = 0;
		int failure = bpf_usdt_arg(context, i, &value);

		if (failure == -ENOENT)
			break;
		event.arguments[i] = value;
		event.available |= (__u64)!failure << i;
		/*
		 * Copying the mask hides it from the verifier. Otherwise Linux 6.1 verifies the
		 * loop for each of its 4096 values.
		 */
		bpf_probe_read_kernel(&event.available, sizeof(event.available), &event.available);
		if (!failure && cookie >> i & 1)
			send_text(&event, i, value);
	}
	send_event(&event);
	return 0;
}

/* Attached as a plain uprobe where libbpf cannot locate a USDT probe's arguments. */
SEC("uprobe")
int on_bare_usdt(void *context)
{
	struct ring_usdt event = { 0 };

	if (begin_event(&event, bpf_get_attach_cookie(context)))
		send_event(&event);
	return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
