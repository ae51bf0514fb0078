/* How to get from a frame to its caller where call frame information does not say. */
#pragma once

#include "arch/arch.h"

#define MAX_DWARF_REGISTERS 33
#define NO_LINK_REGISTER (-1)

struct code_bytes {
	const char *bytes;
	size_t size;
};

#define CODE_BYTES(literal)                  \
	{                                    \
		literal, sizeof(literal) - 1 \
	}

/* Registers have their DWARF numbers. */
struct unwind_ops {
	int frame_pointer;
	int link_register;
	/* The frame pointer points at the caller's frame pointer, and the return address follows.
	 */
	bool chains_frames;
	/* That pair is the first thing pushed, so the caller's stack pointer lies just above it. */
	bool pair_tops_frame;
	bool signs_return_addresses;
	uint64_t mode_bits; /* of a return address, which are no part of the address */

	/* A function that keeps a frame pointer has one of these. A size of 0 ends the list. */
	const struct code_bytes *frame_setups;
	/*
	 * At an instruction of a prologue or an epilogue, the frame pointer is the caller's.
	 * Returns how many bytes lie on the stack there, or -1 at any other instruction. It reads 4
	 * bytes.
	 */
	int (*depth_outside_frame)(const uint8_t *code);

	/* A signal handler returns to this code, with the interrupted registers on the stack. */
	struct code_bytes signal_return;
	const uint16_t *signal_offsets; /* from the stack pointer: each register, and then the pc */
	unsigned signal_register_count;
};

extern const struct unwind_ops unwind_x86_64, unwind_aarch64, unwind_arm;

const struct unwind_ops *unwind_ops_for(const struct arch_ops *arch);
