/* --diff-threshold: which rows of a diff are regressions, and what the user is told of them. */
#pragma once

#include "user/view/diff/change.h"
#include "user/view/diff/scale.h"

struct threshold;
/* `measure` names the figure that is judged, and must outlive the threshold. */
struct threshold *threshold_new(double percent, const char *measure, bool is_time,
				struct scale scale);
void threshold_free(struct threshold *threshold);

/*
 * Returns whether a row has regressed: its growth, less the noise, is above the threshold. A row is
 * too small to count if its growth would add a `share` of under 1% to the whole base.
 */
bool threshold_judge(struct threshold *threshold, const char *name, struct change change,
		     double share);
/* Takes the time asleep, where that is not judged, so that a pass can mention its growth. */
void threshold_note_sleep(struct threshold *threshold, struct change change, double share);
bool threshold_is_exceeded(const struct threshold *threshold);
/* Names the regressions on stderr, or says that there are none and what could have hidden one. */
void threshold_tell(const struct threshold *threshold);
