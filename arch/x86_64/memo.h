/*
 * A cache of decoded instructions. Compilers repeat a few thousand of them, and capstone takes most
 * of the time of planning a large program.
 */
#pragma once

#include "arch/common/arch_ops.h"

struct decoded {
	struct instruction instruction;
	unsigned sum; /* the destination of an add of two registers, as capstone numbers it */
};

struct memo;

/* Free it with g_free(). */
struct memo *memo_new(void);
/* `bytes` must mean the same at any address, apart from the displacement of a call or jump. */
void memo_store(struct memo *memo, const uint8_t *bytes, size_t size, unsigned distance_bytes,
		const struct decoded *decoded);
bool memo_recall(const struct memo *memo, const uint8_t *bytes, size_t size, uint64_t address,
		 struct decoded *out);
