/* Reads a file's instructions. It skips data, and looks through veneers and retpolines. */
#pragma once

#include "user/binary/symtab.h"

struct code_reader {
	const struct binary *binary;
	const struct symtab *symtab;
	struct decoder *decoder;
	uint64_t next; /* where to go on; the end when nothing is left */
	uint64_t end;
	const struct segment *segment; /* that it last read from, or NULL */
};

/* Returns false if the bytes are no instruction, or might be data or Thumb code. */
bool code_read(struct code_reader *reader, struct instruction *out);
/* Whether a retpoline starts at `address`. */
bool code_is_retpoline(const struct binary *binary, uint64_t address);
/* Whether a retpoline thunk starts there. It stands for an instruction, not a function. */
bool code_is_retpoline_thunk(const struct binary *binary, const struct symtab *symtab,
			     uint64_t address);
/* Whether a signal handler that returns to `address` has ended there. */
bool code_is_signal_return(const struct binary *binary, uint64_t address);
