#include "arch/arm/ops.h"

#define DWARF_R11 11
#define DWARF_R14 14
#define THUMB_BIT 1

/* Arm and Thumb code, GCC and Clang each lay out a frame differently, so no chain is followed. */
const struct unwind_ops unwind_arm = {
	.frame_pointer = DWARF_R11,
	.link_register = DWARF_R14,
	.mode_bits = THUMB_BIT,
};
