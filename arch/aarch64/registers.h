/* The order of AArch64's struct user_pt_regs, for both BPF and user space. */
#pragma once

enum aarch64_register {
	AARCH64_X0, /* and so on, to x30 */
	AARCH64_X8 = 8,
	AARCH64_X28 = 28,
	AARCH64_FP,
	AARCH64_LR,
	AARCH64_SP,
	AARCH64_PC,
	AARCH64_PSTATE,
	AARCH64_REGISTER_COUNT,
};

/* With pointer authentication, a return address holds its signature above this many bits. */
#define AARCH64_ADDRESS_BITS 48

/* A b.cond's condition is its four-bit code. That of cbz, cbnz, tbz and tbnz has these fields. */
#define AARCH64_TEST_REGISTER(condition) ((condition)&0x1f)
#define AARCH64_TEST_BIT_SHIFT 5
#define AARCH64_TEST_BIT(condition) ((condition) >> AARCH64_TEST_BIT_SHIFT & 0x3f)

enum aarch64_test {
	AARCH64_TEST_NONZERO = 1 << 11,
	AARCH64_TEST_ONE_BIT = 1 << 12,
	AARCH64_TEST_UP_TO_BIT = 1 << 13,
};
