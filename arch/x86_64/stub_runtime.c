/*
 * The stub runtime for x86-64. Its section is copied into each launched process, so nothing in it
 * may refer to anything outside it. The Makefile builds it with flags of its own.
 */
#include "arch/x86_64/stub_runtime.h"

#ifdef __x86_64__

#include <stdbool.h>

#include "arch/x86_64/condition.h"
#include "arch/x86_64/jump_buffer.h"
#include "arch/x86_64/opcodes.h"
#include "schema/stubs.h"

#define ARCH_REGISTER_COUNT X86_64_REGISTER_COUNT
#define ARCH_SP X86_64_RSP
#define ARCH_PC X86_64_RIP
#define ARCH_USER_SPACE_END (1ULL << 56)

static __always_inline __u64 arch_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

/* Unlike a load through %fs, this works before a static program has set up its TLS. */
static __always_inline __u64 arch_thread_pointer(void)
{
	__u64 base;

	__asm__ volatile("rdfsbase %0" : "=r"(base));
	return base;
}

static __always_inline __u64 arch_argument(const __u64 *registers, unsigned index)
{
	return registers[index == 0 ? X86_64_RDI : index == 1 ? X86_64_RSI : X86_64_RDX];
}

/* A fiber may be started by a jump, with nothing above its stack pointer. */
static __always_inline bool arch_return_address(const __u64 *registers, __u64 frame, __u64 *address)
{
	const __u64 *slot = (const __u64 *)frame - 1;

	if ((__u64)slot % STUB_PAGE_BYTES == 0 || (__u64)slot < registers[X86_64_RSP])
		return false;
	*address = *slot;
	return true;
}

/* longjmp is about to read the same two words. */
static __always_inline __u64 arch_longjmp_stack(const __u64 *registers)
{
	return demangle_pointer(*(const __u64 *)(registers[X86_64_RDI] + JMP_BUF_RSP_OFFSET),
				*(const __u64 *)(arch_thread_pointer() + TCB_POINTER_GUARD_OFFSET));
}

static __always_inline __u64 arch_read_float(__u8 number)
{
	__u64 word = 0;

#define READ_XMM(n)        \
	if (number == (n)) \
	__asm__ volatile("movq %%xmm" #n ", %0" : "=r"(word))
	READ_XMM(0);
	READ_XMM(1);
	READ_XMM(2);
	READ_XMM(3);
	READ_XMM(4);
	READ_XMM(5);
	READ_XMM(6);
	READ_XMM(7);
	READ_XMM(8);
	READ_XMM(9);
	READ_XMM(10);
	READ_XMM(11);
	READ_XMM(12);
	READ_XMM(13);
	READ_XMM(14);
	READ_XMM(15);
	return word;
}

static __always_inline void arch_trap(const struct stub_trap *trap)
{
	__asm__ volatile("call stub_runtime_trap" : : "D"(trap) : "memory");
}

#include "arch/common/stub_hit.h"

_Static_assert(sizeof(struct stub_frame) == 184 && X86_64_RDI == 14 && X86_64_RSP == 19,
	       "the entry knows the frame's layout");

/*
 * The entry saves the registers as a struct stub_frame, but only a few for a simple hit. lahf and
 * seto take a fraction of the time of pushf and popf. The kernel takes the trap's breakpoint out
 * when the tracer ends, however it ends, and from then on the entry returns at once. jrcxz tests
 * that without touching the flags.
 */
__asm__(".pushsection stub_runtime, \"ax\"\n"
	".globl stub_runtime_entry, stub_runtime_trap\n"
	".hidden stub_runtime_entry, stub_runtime_trap\n"
	".balign 64\n"
	"stub_runtime_entry:\n"
	"	lea -184(%rsp), %rsp\n"
	"	mov %rcx, 112(%rsp)\n"
	"	movzbl stub_runtime_trap(%rip), %ecx\n"
	"	lea -0xcc(%rcx), %ecx\n"
	"	jrcxz 1f\n"
	"	mov 112(%rsp), %rcx\n"
	"	lea 184(%rsp), %rsp\n"
	"	ret $136\n"
	"1:	mov %rax, 104(%rsp)\n"
	"	mov %rdx, 120(%rsp)\n"
	"	mov %rsi, 128(%rsp)\n"
	"	mov %rdi, 136(%rsp)\n"
	"	lahf\n"
	"	seto %al\n"
	"	mov %eax, 144(%rsp)\n"
	"	mov 184(%rsp), %rdi\n"
	"	add 192(%rsp), %rdi\n"
	"	lea 328(%rsp), %rsi\n"
	"	mov %rbp, %rdx\n"
	"	call stub_runtime_simple_hit\n"
	"	test %al, %al\n"
	"	jz 3f\n"
	"2:	mov 144(%rsp), %eax\n"
	"	add $0x7f, %al\n" /* overflows if seto gave 1 */
	"	sahf\n"
	"	mov 104(%rsp), %rax\n"
	"	mov 112(%rsp), %rcx\n"
	"	mov 120(%rsp), %rdx\n"
	"	mov 128(%rsp), %rsi\n"
	"	mov 136(%rsp), %rdi\n"
	"	lea 184(%rsp), %rsp\n"
	"	ret $136\n"
	"3:	mov %r15, 24(%rsp)\n"
	"	mov %r14, 32(%rsp)\n"
	"	mov %r13, 40(%rsp)\n"
	"	mov %r12, 48(%rsp)\n"
	"	mov %rbp, 56(%rsp)\n"
	"	mov %rbx, 64(%rsp)\n"
	"	mov %r11, 72(%rsp)\n"
	"	mov %r10, 80(%rsp)\n"
	"	mov %r9, 88(%rsp)\n"
	"	mov %r8, 96(%rsp)\n"
	"	movzbl 145(%rsp), %eax\n"
	"	movzbl 144(%rsp), %ecx\n"
	"	shl $11, %ecx\n"
	"	or %ecx, %eax\n"
	"	mov %rax, 168(%rsp)\n"
	"	lea 328(%rsp), %rax\n"
	"	mov %rax, 176(%rsp)\n"
	"	mov 184(%rsp), %rdi\n"
	"	add 192(%rsp), %rdi\n"
	"	mov %rsp, %rsi\n"
	"	call stub_runtime_hit\n"
	"	mov 72(%rsp), %r11\n"
	"	mov 80(%rsp), %r10\n"
	"	mov 88(%rsp), %r9\n"
	"	mov 96(%rsp), %r8\n"
	"	jmp 2b\n"
	"stub_runtime_trap:\n"
	"	nop\n"
	"	ret\n"
	".popsection\n");

static __always_inline struct stub_memory *own_memory(void)
{
	__u64 entry;

	__asm__("lea stub_runtime_entry(%%rip), %0" : "=r"(entry));
	return (struct stub_memory *)(entry & -STUB_PAGE_BYTES);
}

__attribute__((section("stub_runtime"), used, no_caller_saved_registers)) static bool
stub_runtime_simple_hit(const struct stub_row *row, __u64 stack_pointer, __u64 frame_pointer)
{
	return stub_simple_hit(own_memory(), row, stack_pointer, frame_pointer);
}

__attribute__((section("stub_runtime"), used)) static void
stub_runtime_hit(const struct stub_row *row, struct stub_frame *frame)
{
	stub_hit(own_memory(), row, frame);
}

#endif
