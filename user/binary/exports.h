/* Looks up exported functions in the file's own GNU hash table, as the loader does. */
#pragma once

#include "user/binary/binary.h"

struct exports {
	const struct binary *binary;
	struct symbol_cursor symbols;
	uint64_t buckets;
	uint32_t bucket_count; /* 0 without a GNU hash table */
	uint32_t first_hashed;
};

struct exports exports_of(const struct binary *binary);
/* The address of the function of this name, or 0. */
uint64_t exports_find(struct exports *exports, const char *name);
