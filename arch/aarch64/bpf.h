/* How BPF reads AArch64 registers. */
#pragma once

#include "arch/aarch64/float_registers.h"
#include "arch/aarch64/registers.h"
#include "arch/common/bpf_memory.h"
#include "vmlinux/core.h"

#define ARCH_REGISTER_COUNT AARCH64_REGISTER_COUNT
#define ARCH_SP AARCH64_SP
#define ARCH_PC AARCH64_PC
#define ARCH_FP AARCH64_FP
#define ARCH_FIRST_ARGUMENT 0
#define ARCH_HAS_LINK_REGISTER true
/* Go keeps the running goroutine in this register. */
#define ARCH_GOROUTINE AARCH64_X28
/* In the context of a perf-event program, the period follows this many registers. */
#define ARCH_CONTEXT_WORDS 34

/* The type of an element of pt_regs, and of a pointer in the traced process. */
typedef __u64 arch_word;

DEFINE_READ_WORD(arch_word)

static __always_inline bool flags_satisfy(__u32 state, __u32 code)
{
	__u32 negative = state >> 31, zero = state >> 30 & 1, carry = state >> 29 & 1;
	__u32 overflow = state >> 28 & 1, at_least = negative ^ overflow ^ 1;
	__u32 tests = zero | carry << 1 | negative << 2 | overflow << 3 | (carry & ~zero) << 4 |
		      at_least << 5 | (at_least & ~zero) << 6;

	return ((tests >> (code >> 1 & 7)) ^ code) & 1;
}

static __always_inline bool arch_condition_holds(const __u64 *registers, __u32 condition)
{
	if (!(condition & (AARCH64_TEST_ONE_BIT | AARCH64_TEST_UP_TO_BIT)))
		return flags_satisfy(registers[AARCH64_PSTATE], condition);
	__u64 tested = registers[AARCH64_TEST_REGISTER(condition)]
		       << (63 - AARCH64_TEST_BIT(condition));

	if (condition & AARCH64_TEST_ONE_BIT)
		tested >>= 63;
	return condition & AARCH64_TEST_NONZERO ? tested != 0 : tested == 0;
}

/* The planner asks for this only where the link register holds the return address. */
static __always_inline __u64 arch_return_address(const __u64 *registers,
						 __u64 frame __attribute__((unused)))
{
	return registers[AARCH64_LR] & ((1ULL << AARCH64_ADDRESS_BITS) - 1);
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
#define ARCH_SYSCALL_FIRST ARCH_REGISTER_COUNT /* orig_x0, which syscallno follows */
#define ARCH_SYSCALL_SECOND 1
/* Where all its arguments are as it starts, and how many words of pt_regs say what it is. */
#define ARCH_SYSCALL_ARGUMENTS                    \
	{                                         \
		ARCH_SYSCALL_FIRST, 1, 2, 3, 4, 5 \
	}
#define ARCH_SYSCALL_WORDS (ARCH_SYSCALL_FIRST + 2)

#define PSR_MODE32_BIT 0x10

/* Whether it has the numbers of 32-bit Arm. */
static __always_inline bool arch_is_foreign_syscall(const arch_word *registers,
						    const void *task __attribute__((unused)))
{
	return registers[AARCH64_PSTATE] & PSR_MODE32_BIT;
}

/* Only stubs need it. */
static __always_inline __u64 arch_thread_pointer(struct task_struct *task __attribute__((unused)))
{
	return 0;
}

static __always_inline long arch_syscall_number(const volatile arch_word *registers)
{
	return *(const volatile __s32 *)&registers[ARCH_SYSCALL_FIRST + 1];
}

static __always_inline bool arch_is_close(long number)
{
	return number == 57;
}

/* epoll_pwait and epoll_pwait2 */
static __always_inline bool arch_is_epoll_wait(long number)
{
	return number == 22 || number == 441;
}

/* ppoll */
static __always_inline bool arch_is_poll(long number)
{
	return number == 73;
}

/* pselect6 */
static __always_inline bool arch_is_select(long number)
{
	return number == 72;
}
