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

	/* Reports what looks like a branch or a pointer to code: the near ones, or the others. */
	void (*guess_branches)(const uint8_t *bytes, size_t size, uint64_t address, bool near,
			       branch_handler *found, void *context);

	/* Starts a stub, and returns its entry. It was entered by a call if `is_called`. */
	uint64_t (*begin)(struct code_buffer *code, bool is_called);
	/* Sends the stub whose entry `code` is at to another. Threads may be running in it. */
	void (*redirect)(struct code_buffer *code, uint64_t to);
	/* Calls the runtime, whose address is stored at `runtime_slot`, with a struct stub_row. */
	void (*hit)(struct code_buffer *code, uint64_t row, uint64_t runtime_slot);
	/* Copies an instruction. A call still returns to the place that it was moved from. */
	void (*move)(struct code_buffer *code, const uint8_t *bytes,
		     const struct instruction *instruction, uint64_t bias);
	void (*jump)(struct code_buffer *code, uint64_t to);
	void (*near_jump)(struct code_buffer *code, uint64_t to);
	/* Fills the rest of the buffer, so that the call returns to its end. */
	void (*call)(struct code_buffer *code, uint64_t to);
};
