/* Probes the functions whose calls are events, whatever the filters say. */
#pragma once

#include "user/plan/plan.h"

void plan_events(struct plan *plan, struct module *module);
/* For --list-event: a line for each event of the plan's files. */
char *plan_list_events(const struct plan *plan);
