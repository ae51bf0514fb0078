/* Why a figure is not the whole truth, and how each view says so beside it. */
#pragma once

#include "user/view/model/sample_profile.h"

/* A set of gaps holds these, and below them the enum call_mark of the calls that were summed. */
enum gap {
	GAP_STILL_OPEN = 1 << 16,
	/* The rest are gaps of a whole trace: any figure may lack what fell into them. */
	GAP_DAMAGE = 1 << 17,
	GAP_LOSS = 1 << 18,
	GAP_MUTING = 1 << 19,
	GAP_SHORTFALL = 1 << 20,
	GAP_BROKEN_CHAINS = 1 << 21,
	GAP_NAMES = 1 << 22, /* takes nothing from a figure, and so has no sign */
};

#define GAPS_OF_CALLS (GAP_DAMAGE - 1)

static inline unsigned gaps_of_exit(const struct event *exit)
{
	return exit->marks | exit->is_cut_short * GAP_STILL_OPEN;
}

/* Those of the whole trace, as far as it has been read. */
unsigned gaps_of_trace(const struct reader *reader);
/* Those, and the gaps of every call that has been read. */
unsigned gaps_of_stream(const struct reader *reader);
unsigned gaps_of_samples(const struct sample_profile *profile);

/* A few words for each, for g_free(). NULL if there are none. */
char *gaps_describe(unsigned gaps);
