/*
 * Reads functions' tables of inlined code on a thread of its own. Opening large DWARF takes
 * seconds, and the ring would overflow meanwhile.
 */
#pragma once

#include "user/binary/debug/inline_table.h"
#include "user/code/module.h"

struct inline_reader;

struct inline_answer {
	const struct function *function;
	const struct inline_table *table; /* may be NULL; valid until inline_reader_free() */
};

struct inline_reader *inline_reader_new(void);
/* It does not wait for a table that is being read. */
void inline_reader_free(struct inline_reader *reader);

/* Returns whether the module has DWARF to read. The first call starts to open it. */
bool inline_reader_covers(struct inline_reader *reader, struct module *module);
/* For a function of a module that it covers. */
void inline_reader_ask(struct inline_reader *reader, const struct function *function);
/* How many answers have not been taken yet. */
unsigned inline_reader_pending(const struct inline_reader *reader);
/* Returns false if no answer comes within `timeout_ns`. */
bool inline_reader_take(struct inline_reader *reader, uint64_t timeout_ns,
			struct inline_answer *out);
/* Why some tables are missing: a sentence for each module, as far as answers have been taken. */
const GPtrArray *inline_reader_problems(const struct inline_reader *reader);
