/* Tells the user at once what the governor gives up and takes back, and sums it up at the end. */
#pragma once

#include "user/record/overhead/governor.h"

/* A quiet one speaks only of a trigger that cannot be watched. */
struct announcer *announcer_new(const struct governor *governor, struct outcome *outcome,
				bool is_quiet);
void announcer_free(struct announcer *announcer);

/* Call it with every verdict. What follows a line within a second is gathered for the next. */
void announcer_tell(struct announcer *announcer, const struct verdict *verdict, uint64_t time);
/* A gap between two windows has lasted this long. A call with a trigger may have hidden in it. */
void announcer_note_gap(struct announcer *announcer, uint64_t ns);
/* Notes for how much of the time the functions in windows were watched. */
void announcer_finish(struct announcer *announcer);
