/* What a CPU provides so that its code can be patched. */
#pragma once

#include "arch/common/arch_ops.h"

/* Code that is written in one place, to run in another. */
struct code_buffer {
	uint8_t *next;
	const uint8_t *end;
	uint64_t address; /* at which `next` will run */
	bool has_failed;  /* it ran out of room, or an address was out of reach */
};

typedef void branch_handler(void *context, uint64_t from, uint64_t to);

struct stub_ops {
	uint8_t jump_bytes; /* also those of a call */
	uint8_t near_jump_bytes;
	uint8_t near_reach; /* how far a near jump leads, either way */
	uint32_t reach;

	/* Reports what looks like a call, a jump with a long distance, or a pointer to code. */
	void (*guess_far_branches)(const uint8_t *bytes, size_t size, uint64_t address,
				   branch_handler *found, void *context);
	/* The same for the near jumps that lead from `start` to before `end`. */
	void (*guess_near_branches)(const uint8_t *bytes, size_t size, uint64_t address,
				    uint64_t start, uint64_t end, branch_handler *found,
				    void *context);
	/* False only if these bytes hold no jump through a register or a table. */
	bool (*may_jump_indirectly)(const uint8_t *bytes, size_t size);

	/* Starts a stub that is entered by a call: takes its return address off the stack. */
	void (*undo_call)(struct code_buffer *code);
	/* A socket does nothing until it is filled. Its bytes differ for each tag. */
	void (*socket)(struct code_buffer *code, unsigned tag);
	/* Makes the socket at `code` a jump, while threads may be running it. */
	void (*fill_socket)(struct code_buffer *code, uint64_t to);
	/* Calls the runtime, whose address is stored at `runtime_slot`, with a struct stub_row. */
	void (*hit)(struct code_buffer *code, uint64_t row, uint64_t runtime_slot);
	/* Copies an instruction. A call still returns to the place that it was moved from. */
	void (*move)(struct code_buffer *code, const uint8_t *bytes,
		     const struct instruction *instruction, uint64_t bias);
	void (*jump)(struct code_buffer *code, uint64_t to);
	void (*near_jump)(struct code_buffer *code, uint64_t to);
	/*
	 * Fills the rest of the buffer, so that the call returns to its end. It is one instruction,
	 * since the rules for unwinding at any later address would be those of the moved code.
	 */
	void (*call)(struct code_buffer *code, uint64_t to);
};
