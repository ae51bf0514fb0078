/* How to get from a frame to its caller where call frame information does not say. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
	/* The frame pointer points at the caller's frame pointer, then the return address. */
	bool chains_frames;
	/* That pair is the first thing pushed, so the caller's stack pointer lies just above it. */
	bool pair_tops_frame;
	bool signs_return_addresses;
	uint64_t mode_bits; /* the bits of a return address that are no part of the address */

	/* A function that keeps a frame pointer has one of these. A size of 0 ends the list. */
	const struct code_bytes *frame_setups;
	/*
	 * In a prologue or an epilogue, the frame pointer is still the caller's. Returns how many
	 * bytes lie on the stack at such an instruction, or -1 at any other. It reads 4 bytes of
	 * code.
	 */
	int (*depth_outside_frame)(const uint8_t *code);
	/*
	 * For code with neither symbols nor call frame information: the offset of the last function
	 * that sets up a frame pointer or follows padding, and starts at or before `offset`, or -1.
	 * It may be NULL.
	 */
	ptrdiff_t (*find_prologue)(const uint8_t *code, size_t size, size_t offset);
	/* The offset of the last place up to `offset` that these bytes seem to call, or -1. */
	ptrdiff_t (*find_call_target)(const uint8_t *code, size_t size, size_t offset);

	/* A signal handler returns to this code, with the interrupted registers on the stack. */
	struct code_bytes signal_return;
	const uint16_t *signal_offsets; /* from the stack pointer: each register, and then the pc */
	unsigned signal_register_count;
};
