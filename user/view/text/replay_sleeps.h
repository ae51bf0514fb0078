/* Sums up a long run of schedule events in one call, which would bury the samples beneath it. */
#pragma once

#include "user/view/text/replay_comment.h"

struct replay_sleeps;
struct replay_sleeps *replay_sleeps_new(struct comment_printer printer);
void replay_sleeps_free(struct replay_sleeps *sleeps);

/*
 * Takes every event, and returns true if it has gone into a sum and needs no line. `may_sum` says
 * whether the call that a sleep begins in allows that. Any other event of the task ends its run.
 */
bool replay_sleeps_add(struct replay_sleeps *sleeps, const struct event *event, bool may_sum);
/* Prints the sums so far. The runs go on. */
void replay_sleeps_flush(struct replay_sleeps *sleeps);
