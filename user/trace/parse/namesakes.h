/*
 * Decides which functions of one name are the same function. Those of two modules are not, nor are
 * two statics. As in uftrace, overloads are, and so is a library call and the function it leads to.
 */
#pragma once

#include "user/trace/parse/functions.h"

struct namesakes;

struct namesakes *namesakes_new(struct function_table *functions);
void namesakes_free(struct namesakes *namesakes);
/* Sets what function_identity() and function_place() give. Takes a function any number of times. */
void namesakes_add(struct namesakes *namesakes, struct ruled_function *function);
