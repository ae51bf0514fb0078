/* One figure in two traces, and whether it has changed by more than chance explains. */
#pragma once

#include <stdbool.h>

/* Chance takes a figure this many standard errors too high once in 740 times. */
#define NOISE_ERRORS 3

/* All in the terms of the base: the other trace's figure is already divided by the scale. */
struct change {
	double base;
	double other;
	double noise; /* how far apart they may be by chance */
};

static inline double change_amount(struct change change)
{
	return change.other - change.base;
}

/* Returns 1 for growth beyond the noise, -1 for such shrinkage, and otherwise 0. */
static inline int change_direction(struct change change)
{
	return (change_amount(change) > change.noise) - (change_amount(change) < -change.noise);
}

/* "+12.345 ms", "-1.000 us" or "0 us". All three results are for g_free(). */
char *change_amount_text(struct change change);
/* "+12.3%", or "new" or "gone" if one side is 0. */
char *change_percent_text(struct change change);
/* A time that has been scaled, as a duration. */
char *scaled_time_text(double ns);
