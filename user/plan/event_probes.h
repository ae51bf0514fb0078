/* Probes the functions whose calls are events, whatever the filters say. */
#pragma once

#include "user/plan/model/function_plan.h"

void plan_events(struct plan *plan, struct module *module);
