/*
 * The C and C++ libraries are leaves, but some of their functions lead back into the program. A
 * plan from roots follows those paths and nothing else in them. For the planner's own use.
 */
#pragma once

#include "user/plan/plan.h"

/* Whether a library function of this name calls functions that are not the library's. */
bool name_calls_back(const char *name);
/* Probes the places where a leaf calls back, for `depth_left` levels. */
void plan_callbacks_from(struct plan *plan, struct function *leaf, unsigned depth_left);
/* For a new module: its constructors and destructors, if a leaf may run them. */
void plan_constructors(struct plan *plan, struct module *module);
/* Probes the functions of Go's runtime that call the program's by paths that are not followed. */
void plan_go_hooks(struct plan *plan, struct module *module);
