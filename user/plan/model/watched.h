/* Which variable of each program --watch means. */
#pragma once

#include "user/code/variables.h"
#include "user/plan/model/plan.h"

/* The watched variable with this index. Its size is 0 unless it can be watched in this program. */
const struct variable *watched_variable(struct module *program, unsigned index);
/* Fails if some variable cannot be watched in any of the programs that the plan has met. */
MUST_CHECK struct error *watched_check(const struct plan *plan);
