/* Tells the user and the trace which -F functions have inlined copies, whose calls are missing. */
#pragma once

#include "user/record/outcome/outcome.h"

/* It can take seconds, so no probe should be in place. A second call repeats no note. */
void inlined_calls_note(struct plan *plan, struct outcome *outcome, struct writer *writer);
