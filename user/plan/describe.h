/* The plan as text. */
#pragma once

#include "user/plan/model/function_plan.h"

/*
 * What is probed and how, then what is left out and why. `host_reason` says why this host has no
 * stubs, or is NULL. For g_free().
 */
char *plan_describe(struct plan *plan, const char *host_reason);
/* For --list-event: a line for each event of the plan's files. */
char *plan_list_events(const struct plan *plan);
/* Demangled as the options say, and printable. For g_free(). */
char *function_display_name(const struct function *function);
