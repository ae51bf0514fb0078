/* Handles the hits of --js: names the function, and opens or ends its call. */
#pragma once

#include "user/record/task/thread.h"

/* For a probe with any of JS_ROLES, while its values are at hand. */
void js_calls_hit(struct thread *thread, const struct hit *hit);
