#include "user/cli/summary.h"

bool print_summary(const struct tally *tally, bool nop, const struct error *err)
{
	if (!tally ||
	    (err && !tally->calls && !tally->samples && !tally->events && !tally->lost_hits))
		return false;
	tally_print(tally, nop);
	return true;
}
