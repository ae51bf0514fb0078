/* What samples refer to: texts, frames, stacks and JIT code. Private to the sample reader. */
#pragma once

#include "user/trace/parse/sample_file.h"
#include "user/trace/read/sample_stack.h"

struct sample_definitions;
struct sample_definitions *sample_definitions_new(struct sample_file *file,
						  enum demangle_mode demangle);
void sample_definitions_free(struct sample_definitions *definitions);
/* Takes the file's current record, if it is a definition. Errors go to the file. */
void sample_definitions_read(struct sample_definitions *definitions);
/* The id of the stack whose frames fill the current record from `offset` on, or 0. */
uint32_t sample_definitions_listed_stack(struct sample_definitions *definitions, size_t offset);

/* NULL if there is no such text. */
const char *sample_definitions_text(const struct sample_definitions *definitions, uint32_t id);
bool sample_definitions_have_stack(const struct sample_definitions *definitions, uint32_t id);
const struct sample_frame *sample_definitions_frame(const struct sample_definitions *definitions,
						    unsigned index);
/*
 * Returns the stack with JIT frames named as at `time`, which must not go back. It knows only the
 * code events read so far.
 */
const struct sample_stack *sample_definitions_resolve(struct sample_definitions *definitions,
						      uint32_t id, int pid, uint64_t time);
/* Returns the stack without the frames that `folding` drops, unless none would be left. */
const struct sample_stack *sample_definitions_fold(struct sample_definitions *definitions,
						   const struct sample_stack *whole,
						   struct folding folding);
