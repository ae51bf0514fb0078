/* Reads a file's instructions, past the data among them and through the linker's veneers and the
 * compiler's retpolines. */
#pragma once

#include "user/binary/symtab.h"

struct code_reader {
	const struct binary *binary;
	const struct symtab *symtab;
	struct decoder *decoder;
	uint64_t next; /* where to go on; the end when nothing is left */
	uint64_t end;
};

/* False if the bytes are no instruction, or if they might be something else. */
bool code_read(struct code_reader *reader, struct instruction *out);
/* Whether a retpoline starts at `address`. */
bool code_is_retpoline(const struct binary *binary, uint64_t address);
/* Whether a retpoline thunk does, which stands for an instruction and is no function. */
bool code_is_retpoline_thunk(const struct binary *binary, const struct symtab *symtab,
			     uint64_t address);
/* Whether a signal handler that returns to `address` has ended there. */
bool code_is_signal_return(const struct binary *binary, uint64_t address);
