/* Refuses the targets whose JavaScript --js cannot trace. Each does nothing without --js. */
#pragma once

#include "user/plan/model/plan.h"
#include "user/record/request/record_options.h"

MUST_CHECK struct error *js_target_check_options(const struct record_options *options);
/* For a command that is a script. Its #! line has to name node. */
MUST_CHECK struct error *js_target_check_script(const struct plan *plan, const char *path);
/* For one that is a program, once the plan has its libraries. */
MUST_CHECK struct error *js_target_check_program(const struct plan *plan, const char *path);
