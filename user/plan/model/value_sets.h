/*
 * The distinct lists of reads that probes make. A set never changes, so BPF may use it at any time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "schema/values.h"

struct value_sets;

struct value_sets *value_sets_new(void);
void value_sets_free(struct value_sets *sets);

/* The set at `id`, or NULL past the last. Set 0 is empty. */
const struct value_set *value_sets_at(const struct value_sets *sets, unsigned id);
/* The id of set `id` with these reads added, as far as they fit. */
uint16_t value_sets_extend(struct value_sets *sets, uint16_t id, const struct value_read *reads,
			   size_t count);
/* The id of set `id` with the counters added. */
uint16_t value_sets_add_counters(struct value_sets *sets, uint16_t id);

/* A read of a function's arguments, as the instruction that calls the function has to make it. */
static inline struct value_read read_at_call(struct value_read read)
{
	if (read.source == VALUE_ON_STACK)
		read.source = VALUE_ON_CALLEE_STACK;
	return read;
}

/* Whether making `read` also gives all that `wanted` asks for. */
static inline bool read_covers(const struct value_read *read, const struct value_read *wanted)
{
	return read->source == wanted->source && read->number == wanted->number &&
	       read->offset == wanted->offset &&
	       (!wanted->follow || read->follow == wanted->follow);
}
