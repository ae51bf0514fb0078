/* The order of x86-64's struct pt_regs, for both BPF and user space. */
#pragma once

enum x86_64_register {
	X86_64_R15,
	X86_64_R14,
	X86_64_R13,
	X86_64_R12,
	X86_64_RBP,
	X86_64_RBX,
	X86_64_R11,
	X86_64_R10,
	X86_64_R9,
	X86_64_R8,
	X86_64_RAX,
	X86_64_RCX,
	X86_64_RDX,
	X86_64_RSI,
	X86_64_RDI,
	X86_64_ORIG_RAX,
	X86_64_RIP,
	X86_64_CS,
	X86_64_FLAGS,
	X86_64_RSP,
	X86_64_REGISTER_COUNT,
};
