/* Reports a launched command's signals to the keeper, so that it forwards none a second time. */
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

SEC("?raw_tp/signal_generate")
int on_signal(__u64 *arguments)
{
	__u64 info = arguments[1];

	if (kernel_ids((void *)arguments[2]).pid != command_kernel_pid)
		return 0;
	struct task_struct *sender = (void *)bpf_get_current_task();
	struct signal_report report = {
		.time = bpf_ktime_get_ns(),
		.signal = arguments[0],
		.code = info == SEND_SIG_PRIV ? SI_KERNEL : SI_USER,
		.sender = has_btf ? visible_id(BPF_CORE_READ(sender, group_leader))
				  : kernel_ids(sender).pid,
	};

	if (info > SEND_SIG_PRIV)
		bpf_probe_read_kernel(&report.code, sizeof(report.code),
				      (char *)info + SI_CODE_OFFSET);
	/*
	 * Faults, timers and SIGCHLD concern only the command, and can be frequent, so they are
	 * skipped.
	 */
	if ((report.code <= SI_USER && report.code != SI_TIMER) || report.code == SI_KERNEL)
		bpf_ringbuf_output(&wait_reports, &report, sizeof(report), 0);
	return 0;
}
