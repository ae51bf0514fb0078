/* A file's call frame information: which ranges are code, and how to find the CFA in them. */
#pragma once

#include <elfutils/libdw.h>

#include "user/binary/go_table.h"
#include "user/binary/symtab.h"

#define TABLE_UNKNOWN UINT32_MAX

struct code_range {
	uint64_t start;
	uint32_t size;
	uint32_t exception_table; /* from the file's base; 0 if it has none, or TABLE_UNKNOWN */
	bool has_landing_pads;
	bool is_signal_return;
	bool is_thumb;
};

/* The canonical frame address is the operand's value plus the addend. */
struct frame_rule {
	struct operand operand;
	int32_t addend;
};

struct frames;

/* Both must outlive it. On 32-bit Arm the ranges are the symbols', and the code gives the rules. */
struct frames *frames_new(const struct binary *binary, const struct symtab *symtab);
void frames_free(struct frames *frames);
/* struct code_range, by address. */
GArray *frames_ranges(const struct frames *frames);
const struct code_range *frames_range_at(const struct frames *frames, uint64_t address);
/* The table's row for `address`, for free(), or NULL. */
Dwarf_Frame *frames_row_at(const struct frames *frames, uint64_t address);
/* Go's own table, which serves its functions in place of those rows, or NULL. */
const struct go_table *frames_go_table(const struct frames *frames);
/* False if there is no rule that a probe can evaluate. */
bool frames_rule_at(struct frames *frames, uint64_t address, struct frame_rule *rule);
/* The rule at a function's first instruction. */
struct frame_rule frame_rule_at_entry(const struct arch_ops *arch);
/* Whether the function has nothing on the stack at `address`, as at its start or a tail call. */
bool frames_is_bare_at(struct frames *frames, uint64_t address);
