/*
 * How much more work one run did than another. Shares of the total cannot tell, since one slower
 * function lowers the share of every other. So the scale is that of the typical function.
 */
#pragma once

#include "user/trace/read/reader.h"

/* What one function did in the base and in the other trace. */
struct scale_vote {
	double amounts[2]; /* time or calls */
	double counts[2];  /* the samples or calls behind them */
};

struct scale {
	double factor;	 /* divides the other trace's sums */
	double error;	 /* its standard error, as a part of it */
	double expected; /* what the recordings alone suggest */
};

/* Whether both are of commands that exited by themselves, and so are taken to do the same work. */
bool ran_to_the_end(const struct reader *base, const struct reader *other);

/* These take struct scale_vote. `expected` decides where the functions cannot. */
struct scale scale_of_counts(const GArray *votes, double expected);
struct scale scale_of_samples(const GArray *votes, double expected);

/* A sentence on a scale that is of samples or was given, for g_free(). */
char *scale_describe(struct scale scale, const char *other_directory);

/* For --diff-scale. */
static inline struct scale scale_given(double factor)
{
	return (struct scale){ factor, 0, factor };
}
