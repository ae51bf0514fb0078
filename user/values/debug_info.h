/* The signatures of C and C++ functions, from DWARF. */
#pragma once

#include "user/binary/debug/debug_units.h"
#include "user/values/signature.h"

struct debug_info;

/* `units` must outlive the result. */
struct debug_info *debug_info_new(struct debug_units *units, const struct abi *abi);
void debug_info_free(struct debug_info *info);

/* False if it says nothing about the function that starts at `address`. */
bool debug_info_signature(struct debug_info *info, uint64_t address, bool is_local,
			  struct signature *signature);
/* The enum with this name, or NULL. */
const struct value_type *debug_info_enum(struct debug_info *info, const char *name);
