/* Tests the conditions of patterns against the arguments that were read at a hit. */
#pragma once

#include "user/record/task/thread.h"

/* For struct call_sink. The context is a struct thread. */
unsigned hit_conditions_test(void *context, struct function *function, enum seen_at seen_at);
/* Says which conditions no call met, since that may leave a trace empty. */
void hit_conditions_note_unmet(const struct selector *selector, struct outcome *outcome);
