/* Notes, as a recording closes, where it fell short of what was asked for. */
#pragma once

#include "user/record/recording.h"

/* What the plan left out, and what the ring lost besides calls. */
void shortfalls_note(struct recording *recording);
/* Also clears the failure if it is only that --max-size was reached. */
void shortfalls_note_early_end(struct recording *recording);
