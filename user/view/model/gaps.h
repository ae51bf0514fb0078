/* A gap is a reason why a figure may be incomplete. */
#pragma once

#include "user/trace/read/reader.h"

/* A set of gaps has these bits, and in its low bits the enum call_mark of the summed calls. */
enum gap {
	GAP_INLINED = 1 << 14,	    /* the function has inlined copies, which no probe sees */
	GAP_PART_WATCHED = 1 << 15, /* the governor left some of the function's calls unseen */
	GAP_STILL_OPEN = 1 << 16,
	/* The rest apply to a whole trace, so they may affect any figure. */
	GAP_DAMAGE = 1 << 17,
	GAP_LOSS = 1 << 18,
	GAP_MUTING = 1 << 19,
	GAP_SHORTFALL = 1 << 20,
	GAP_BROKEN_CHAINS = 1 << 21,
	GAP_NAMES = 1 << 22, /* names or values are missing, which changes no figure */
};

#define GAPS_OF_CALLS (GAP_DAMAGE - 1)

static inline unsigned gaps_of_exit(const struct event *exit)
{
	return exit->marks | exit->is_cut_short * GAP_STILL_OPEN;
}

/* Returns the gaps that apply to the whole trace, as far as it has been read. */
unsigned gaps_of_trace(const struct reader *reader);
/* Returns those gaps and the gaps of every call that has been read. */
unsigned gaps_of_stream(const struct reader *reader);

/* Returns a few words for each gap, to g_free(), or NULL if there are none. */
char *gaps_describe(unsigned gaps);
