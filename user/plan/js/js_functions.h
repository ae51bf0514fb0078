/* The JavaScript functions whose calls --js has seen. They lie in a module that no file holds. */
#pragma once

#include "user/plan/model/function_plan.h"
#include "user/trace/common/sample_watcher.h"

/* The function that such a frame stands for or, with `is_resumed`, its part after a suspension. */
struct function *plan_js_function(struct plan *plan, const struct sample_frame_name *frame,
				  bool is_resumed);
