/* How BPF reads the registers of 32-bit Arm. */
#pragma once

#include "arch/arm/float_registers.h"
#include "arch/arm/registers.h"
#include "arch/common/bpf_memory.h"
#include "vmlinux/core.h"

#define ARCH_REGISTER_COUNT ARM_REGISTER_COUNT
#define ARCH_SP ARM_SP
#define ARCH_PC ARM_PC
#define ARCH_FP ARM_FP
#define ARCH_FIRST_ARGUMENT 0
/* In the context of a perf-event program, the period follows this many registers. */
#define ARCH_CONTEXT_WORDS 18

/* The type of an element of pt_regs, and of a pointer in the traced process. */
typedef __u32 arch_word;

DEFINE_READ_WORD(arch_word)

/* Always true, since the kernel runs no probe on an instruction whose condition fails. */
static __always_inline bool arch_condition_holds(const __u64 *registers __attribute__((unused)),
						 __u32 condition __attribute__((unused)))
{
	return true;
}

/* The planner asks for this only where the link register holds the return address. */
static __always_inline __u64 arch_return_address(const __u64 *registers,
						 __u64 frame __attribute__((unused)))
{
	return registers[ARM_LR];
}

/* BPF cannot read glibc's pointer guard here, so the planner probes where setjmp returns. */
static __always_inline __u64 arch_longjmp_stack(const __u64 *registers __attribute__((unused)))
{
	return 0;
}

/* Whether a task with these saved registers may be handling an interrupt on its own stack. */
static __always_inline bool arch_may_be_interrupted(const void *user_registers
						    __attribute__((unused)))
{
	return false;
}

/* Where a system call's first two arguments are kept until it has returned. */
#define ARCH_SYSCALL_FIRST 17 /* ARM_ORIG_r0 */
#define ARCH_SYSCALL_SECOND 1
/* Where all its arguments are as it starts, and how many words of pt_regs say what it is. */
#define ARCH_SYSCALL_ARGUMENTS                    \
	{                                         \
		ARCH_SYSCALL_FIRST, 1, 2, 3, 4, 5 \
	}
#define ARCH_SYSCALL_WORDS (ARCH_SYSCALL_FIRST + 1)

static __always_inline bool arch_is_foreign_syscall(const arch_word *registers
						    __attribute__((unused)),
						    const void *task __attribute__((unused)))
{
	return false;
}

/* Only stubs need it. */
static __always_inline __u64 arch_thread_pointer(struct task_struct *task __attribute__((unused)))
{
	return 0;
}

static __always_inline long arch_syscall_number(const volatile arch_word *registers)
{
	return registers[7];
}

static __always_inline bool arch_is_close(long number)
{
	return number == 6;
}

/* epoll_wait, epoll_pwait and epoll_pwait2 */
static __always_inline bool arch_is_epoll_wait(long number)
{
	return number == 252 || number == 346 || number == 441;
}

/* poll, ppoll and ppoll_time64 */
static __always_inline bool arch_is_poll(long number)
{
	return number == 168 || number == 336 || number == 414;
}

/* _newselect, pselect6 and pselect6_time64 */
static __always_inline bool arch_is_select(long number)
{
	return number == 142 || number == 335 || number == 413;
}
