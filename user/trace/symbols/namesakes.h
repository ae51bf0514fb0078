/*
 * Decides which namesakes, or functions of one name, count as the same function. Those of two
 * modules do not, nor do two statics. As in uftrace, overloads do, and so do a library call and the
 * function that it leads to.
 */
#pragma once

#include "user/trace/symbols/symbol_file.h"

struct namesakes;

struct namesakes *namesakes_new(void);
void namesakes_free(struct namesakes *namesakes);
/* Sets what function_identity() and function_place() give. Takes each function once. */
void namesakes_add(struct namesakes *namesakes, struct resolved_function *function,
		   const struct trace_symbol *symbol);
