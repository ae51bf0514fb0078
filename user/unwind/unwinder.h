/* Unwinds a copy of a thread's registers and stack, for attaching, @stack and samples alike. */
#pragma once

#include <linux/types.h>

#include "schema/runtime_stack.h"
#include "user/code/mappings.h"
#include "user/unwind/code_site.h"

struct stack_copy {
	const __u64 *registers; /* as in pt_regs */
	uint64_t address;
	const GByteArray *bytes;
	/*
	 * The process's memory, or -1. With it, frames beyond the copy are read too, and an address
	 * outside the mappings is taken for new JIT code. Without it, the copy may have holes.
	 */
	int memory_fd;
	const uint8_t *code; /* SAMPLE_CODE_BYTES at the pc; NULL to read them from memory_fd */
	/* While a thread steps a probed instruction, it runs a copy of it. Else both are 0. */
	uint64_t stepped_original;
	uint64_t stepped_copy;
	bool after_breakpoint;	 /* the byte before the pc is a one-byte breakpoint */
	bool has_runtime_frames; /* a runtime knows where its code is in a prologue or epilogue */
	/*
	 * If this is a system stack, the goroutine that it works for; else NULL. Its first frame
	 * has where that would return to without a frame, and its saved pc or 0. The rest have
	 * return addresses.
	 */
	const struct runtime_stack *goroutine;
};

struct native_frame {
	uint64_t pc;	  /* inside the instruction that is running, so before a return address */
	uint64_t address; /* the CFA; 0 for the outermost */
	uint64_t return_address;
	uint64_t frame_pointer;
	struct module *module; /* NULL for code that no file holds */
	uint64_t bias;
	struct code_site *site;
};

struct unwound_stack {
	GArray *frames; /* struct native_frame, innermost first; valid until the next walk */
	bool is_whole;	/* it goes back to the start of the thread */
	/* Where a whole stack ends. Otherwise an address that was needed beyond the copy, or 0. */
	uint64_t stack_end;
};

/* One serves any number of processes, and must not outlive their modules. */
struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);
struct unwound_stack unwinder_walk(struct unwinder *unwinder, GArray *mappings,
				   const struct stack_copy *copy);
