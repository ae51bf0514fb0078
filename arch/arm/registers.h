/* The order of 32-bit Arm's struct pt_regs, for both BPF and user space. */
#pragma once

enum arm_register {
	ARM_R0,	    /* and so on, to r15 */
	ARM_R7 = 7, /* Thumb code's frame pointer */
	ARM_FP = 11,
	ARM_IP,
	ARM_SP,
	ARM_LR,
	ARM_PC,
	ARM_CPSR,
	ARM_REGISTER_COUNT,
};
