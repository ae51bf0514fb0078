/* What follows a stack in TID.details, and what a view's options leave of that stack. */
#pragma once

#include "user/filter/filter_options.h"
#include "user/trace/parse/files.h"

/* `stack` is a GArray of struct stack_frame, or NULL. */

/* Takes the body of a DETAIL_FRAMES. Returns false if it does not fit the stack. */
bool stack_details_decode(const struct trace_files *files, const uint8_t *body, size_t size,
			  GArray *stack);
void stack_details_fold(GArray *stack, struct folding folding);
