/*
 * A program can put functions of its own in the place of the C and C++ libraries': a malloc, a
 * streambuf's methods, the reader of a fopencookie stream. Too many paths lead there to follow, so
 * their entries are probed once a library function that may call them has levels left beneath it.
 * In a large program that would cost too much, and the library call is marked instead.
 */
#pragma once

#include "user/plan/model/function_plan.h"

/* For a library function that is called with `depth_left` levels left beneath it. */
void plan_overrides_beneath(struct plan *plan, struct function *leaf, unsigned depth_left);
void plan_overrides_in_new_module(struct plan *plan, struct module *module);
/* Whether this function of a runtime library may call one that is not probed. */
bool may_hide_overrides(const struct function *leaf);
