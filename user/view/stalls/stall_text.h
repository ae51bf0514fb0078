/* Prints one stall, for a reader or as a line of JSON. */
#pragma once

#include "user/view/output/output.h"
#include "user/view/stalls/stall.h"

/* With `lasts`, it is still going on, and will be printed again. */
void stall_print(struct output *output, const struct stall *stall, bool lasts);
void stall_print_json(struct output *output, const struct stall *stall, bool lasts);
/* "14:03:22.481" in local time, for g_free(). */
char *stall_time_of_day(const struct stall *stall);
