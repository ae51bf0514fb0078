/*
 * Works out where a function's frame is from what its instructions do to the stack pointer. 32-bit
 * Arm has no call frame information, and on AArch64 that of clang before 15 skips the epilogues.
 */
#pragma once

#include "user/binary/code.h"

struct stack_flow;

/* Follows the function that `reader` spans, which starts with nothing on the stack. */
struct stack_flow *stack_flow_new(struct code_reader *reader, bool has_landing_pads);
void stack_flow_free(struct stack_flow *flow);
/* Gives the CFA just before the instruction at `address` runs. Returns false if it is unsure. */
bool stack_flow_frame_at(const struct stack_flow *flow, uint64_t address, struct operand *frame);
