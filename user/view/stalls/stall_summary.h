/* Prints what a stall finder has summed up. */
#pragma once

#include "user/view/output/output.h"
#include "user/view/stalls/stall_finder.h"

/* The causes, ranked, and the durations of each loop's turns. */
void stall_summary_print(struct output *output, const struct stall_finder *finder);
/* For the end of a recording of calls: where their time went, and the longest stall, on stderr. */
void stall_summary_notify(const struct stall_finder *finder);
/* Whether that has enough samples to say where the time went. */
bool stall_summary_tells_time(const struct stall_finder *finder);
