/* How BPF reads x86-64 registers. */
#pragma once

#include "arch/common/bpf_memory.h"
#include "arch/x86_64/condition.h"
#include "arch/x86_64/float_registers.h"
#include "arch/x86_64/jump_buffer.h"
#include "arch/x86_64/registers.h"
#include "vmlinux/core.h"

#define ARCH_REGISTER_COUNT X86_64_REGISTER_COUNT
#define ARCH_SP X86_64_RSP
#define ARCH_PC X86_64_RIP
#define ARCH_FP X86_64_RBP
#define ARCH_FIRST_ARGUMENT X86_64_RDI
#define ARCH_HAS_LINK_REGISTER false
/* Go keeps the running goroutine in this register, and this far below the thread pointer. */
#define ARCH_GOROUTINE X86_64_R14
#define ARCH_GOROUTINE_BELOW_TLS 8
/* In the context of a perf-event program, the period follows this many registers. */
#define ARCH_CONTEXT_WORDS 21
/* A breakpoint of one byte, whose trap leaves the pc after it. */
#define ARCH_PASSED_BREAKPOINT 0xcc

/* The type of an element of pt_regs, and of a pointer in the traced process. */
typedef __u64 arch_word;

DEFINE_READ_WORD(arch_word)

static __always_inline __u64 arch_return_address(const __u64 *registers __attribute__((unused)),
						 __u64 frame)
{
	return arch_read_word(frame - sizeof(__u64));
}

/*
 * At the start of glibc's longjmp, returns the stack pointer that it will restore. The jmp_buf
 * holds that mangled with the pointer guard.
 */
static __always_inline __u64 arch_longjmp_stack(const __u64 *registers)
{
	/* Finding the guard needs fsbase, and so BTF. Without it the next hit closes the calls. */
	if (!has_btf)
		return 0;
	__u64 saved = arch_read_word(registers[X86_64_RDI] + JMP_BUF_RSP_OFFSET);
	__u64 guard = arch_read_word(bpf_get_current_task_btf()->thread.fsbase +
				     TCB_POINTER_GUARD_OFFSET);

	return demangle_pointer(saved, guard);
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task)
{
	return BPF_CORE_READ(task, thread.fsbase);
}

/* Whether a task with these saved registers may be handling an interrupt on its own stack. */
static __always_inline bool arch_may_be_interrupted(const void *user_registers)
{
	__s64 system_call = 0;

	/* An interrupt from user mode stays on the task's stack, and leaves orig_rax negative. */
	bpf_probe_read_kernel(&system_call, sizeof(system_call),
			      (const __u64 *)user_registers + X86_64_ORIG_RAX);
	return system_call < 0;
}

/* Where a system call's first two arguments are kept until it has returned. */
#define ARCH_SYSCALL_FIRST X86_64_RDI
#define ARCH_SYSCALL_SECOND X86_64_RSI

/* Where all its arguments are as it starts, and how many words of pt_regs say what it is. */
#define ARCH_SYSCALL_ARGUMENTS                                                       \
	{                                                                            \
		X86_64_RDI, X86_64_RSI, X86_64_RDX, X86_64_R10, X86_64_R8, X86_64_R9 \
	}
#define ARCH_SYSCALL_WORDS ARCH_REGISTER_COUNT

#define X86_64_USER_CS 0x33
#define TS_COMPAT 0x2

struct thread_info___x86 {
	__u32 status;
} __attribute__((preserve_access_index));

/* Whether it has the numbers of i386, as in a 32-bit process or after an `int $0x80`. */
static __always_inline bool arch_is_foreign_syscall(const arch_word *registers, const void *task)
{
	/* A task_struct starts with its thread_info. */
	return has_btf ? BPF_CORE_READ((const struct thread_info___x86 *)task, status) & TS_COMPAT
		       : (__u16)registers[X86_64_CS] != X86_64_USER_CS;
}

static __always_inline long arch_syscall_number(const volatile arch_word *registers)
{
	return registers[X86_64_ORIG_RAX];
}

static __always_inline bool arch_is_close(long number)
{
	return number == 3;
}

/* epoll_wait, epoll_pwait and epoll_pwait2 */
static __always_inline bool arch_is_epoll_wait(long number)
{
	return number == 232 || number == 281 || number == 441;
}

/* poll and ppoll */
static __always_inline bool arch_is_poll(long number)
{
	return number == 7 || number == 271;
}

/* select and pselect6 */
static __always_inline bool arch_is_select(long number)
{
	return number == 23 || number == 270;
}
