/*
 * Amounts of time, each with when it was spent, in bounded memory. Where there are too many, those
 * of one key that begin in the same step of time are merged, so every key keeps its exact sum.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "user/base/auto.h"

struct stretch {
	uint64_t start;
	uint64_t end;
	uint64_t weight_ns;
	uint64_t count;
	unsigned key; /* the keys should be dense */
};

struct stretches {
	GArray *list; /* struct stretch */
	unsigned limit;
	unsigned merge_at;
	uint64_t step_ns; /* 0 while none were merged */
};

/* There can be more than `limit` only if there are that many keys. */
struct stretches *stretches_new(unsigned limit);
void stretches_free(struct stretches *stretches);
DEFINE_AUTO(stretches)

void stretches_add(struct stretches *stretches, struct stretch stretch);
/* Call it after the last, to put the list in order of time and within the limit. */
void stretches_finish(struct stretches *stretches);
