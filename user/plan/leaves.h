/*
 * The C and C++ libraries are leaves, but some of their functions call back into the program. A
 * plan from roots follows those paths and nothing else in them.
 */
#pragma once

#include "user/plan/model/function_plan.h"

/* Probes the places where a leaf calls back, for `depth_left` levels. */
void plan_callbacks_from(struct plan *plan, struct function *leaf, unsigned depth_left);
/* For a new module: its constructors and destructors, if a leaf may run them. */
void plan_constructors(struct plan *plan, struct module *module);
/*
 * Probes the functions of a language's runtime that call the program's by paths that are not
 * followed.
 */
void plan_hiding_functions(struct plan *plan, struct module *module);
