/*
 * Reports a launched command's signals to the keeper, so that it forwards none a second time, and
 * those of --signal to the tracer.
 */
#pragma once

#include "bpf/hold.h"
#include "bpf/tasks.h"

#define SI_USER 0
#define SI_KERNEL 0x80
#define SI_TIMER (-2)
/* The tracepoint's siginfo pointer may instead be 0 for SI_USER, or this value for SI_KERNEL. */
#define SEND_SIG_PRIV 1
/* In a siginfo, the ABI puts si_code after si_signo and si_errno. */
#define SI_CODE_OFFSET 8

#define SIGURG 23

/* Bit 0 is signal 1. */
const volatile __u64 trigger_signals;

static __always_inline __s32 signal_code(__u64 info)
{
	__s32 code = info == SEND_SIG_PRIV ? SI_KERNEL : SI_USER;

	if (info > SEND_SIG_PRIV)
		bpf_probe_read_kernel(&code, sizeof(code), (char *)info + SI_CODE_OFFSET);
	return code;
}

/* The tracepoint fires even for a signal that is ignored. */
SEC("?raw_tp/signal_generate")
int on_trigger_signal(__u64 *arguments)
{
	__u32 signal = arguments[0];

	if (!(trigger_signals >> ((signal - 1) & 63) & 1))
		return 0;
	struct task_ids receiver = kernel_ids((void *)arguments[2]);

	if (receiver.pid != tracer_pid && !find_thread(receiver.tid))
		return 0;
	/* Neither a terminal's signals count, nor those with which Go pre-empts its threads. */
	if (signal_code(arguments[1]) > SI_USER ||
	    (signal == SIGURG && bpf_get_current_pid_tgid() >> 32 == receiver.pid))
		return 0;
	struct ring_head head = { .kind = RING_SIGNAL,
				  .flags = signal,
				  .time = bpf_ktime_get_ns() };

	send_urgent(&head, sizeof(head));
	return 0;
}

SEC("?raw_tp/signal_generate")
int on_signal(__u64 *arguments)
{
	if (kernel_ids((void *)arguments[2]).pid != command_kernel_pid)
		return 0;
	struct task_struct *sender = (void *)bpf_get_current_task();
	struct signal_report report = {
		.time = bpf_ktime_get_ns(),
		.signal = arguments[0],
		.code = signal_code(arguments[1]),
		.sender = has_btf ? visible_id(BPF_CORE_READ(sender, group_leader))
				  : kernel_ids(sender).pid,
	};

	/*
	 * Faults, timers and SIGCHLD concern only the command, and can be frequent, so they are
	 * skipped.
	 */
	if ((report.code <= SI_USER && report.code != SI_TIMER) || report.code == SI_KERNEL)
		bpf_ringbuf_output(&wait_reports, &report, sizeof(report), 0);
	return 0;
}
