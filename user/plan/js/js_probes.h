/*
 * The probes of --js. Generated code takes no probe, but V8's interpreter enters and leaves every
 * function at the same two places. So V8 is kept from compiling, and those places are probed.
 */
#pragma once

#include "user/plan/model/plan.h"

/* Does nothing unless the module holds node's V8. Fails if its calls cannot be traced. */
MUST_CHECK struct error *plan_js_calls(struct plan *plan, struct module *module);
/* The module that plan_js_calls() has probed first, or NULL. */
const struct module *plan_js_engine(const struct plan *plan);

/* The reads of the probe with ROLE_JS_ENTRY: the function's id, and its address in the heap. */
extern const struct value_read js_function_id_read, js_function_object_read;
