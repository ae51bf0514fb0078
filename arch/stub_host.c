#include "arch/stub_host.h"

#include <stddef.h>

#ifdef __x86_64__

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/stub_runtime.h"

#define CPUID_EXTENDED_FEATURES 0x80000001
#define SYSCALL_INSTRUCTION 0x050f

static bool can_run(void)
{
	unsigned eax, ebx, ecx = 0, edx;

	return (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) &&
	       __get_cpuid(CPUID_EXTENDED_FEATURES, &eax, &ebx, &ecx, &edx) && (ecx & bit_LAHF_LM);
}

static uint64_t ticks(void)
{
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
}

static uint64_t thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static int64_t make_call(int tid, const struct system_call *call, bool (*advance)(int tid))
{
	struct user_regs_struct saved = { 0 }, registers;

	errno = 0;
	ptrace(PTRACE_GETREGS, tid, 0, &saved);
	long text = ptrace(PTRACE_PEEKTEXT, tid, saved.rip, 0);

	if (errno ||
	    ptrace(PTRACE_POKETEXT, tid, saved.rip, (text & ~0xffff) | SYSCALL_INSTRUCTION))
		return -errno;
	registers = saved;
	registers.rax = call->number;
	registers.rdi = call->arguments[0];
	registers.rsi = call->arguments[1];
	registers.rdx = call->arguments[2];
	registers.r10 = call->arguments[3];
	registers.r8 = call->arguments[4];
	registers.r9 = call->arguments[5];
	bool has_entered = !ptrace(PTRACE_SETREGS, tid, 0, &registers) && advance(tid);
	bool has_returned =
		has_entered && advance(tid) && !ptrace(PTRACE_GETREGS, tid, 0, &registers);

	ptrace(PTRACE_POKETEXT, tid, saved.rip, text);
	ptrace(PTRACE_SETREGS, tid, 0, &saved);
	return has_returned ? (int64_t)registers.rax : -ESRCH;
}

const struct stub_host *const stub_host = &(const struct stub_host){
	.runtime = __start_stub_runtime,
	.runtime_end = __stop_stub_runtime,
	.entry = stub_runtime_entry,
	.trap = stub_runtime_trap,
	.breakpoint = OPCODE_BREAKPOINT,
	.return_instruction = OPCODE_RETURN,
	.clock_name = "tsc",
	.can_run = can_run,
	.ticks = ticks,
	.thread_pointer = thread_pointer,
	.make_call = make_call,
};

#else

const struct stub_host *const stub_host = NULL;

#endif
