#include "user/cli/summary.h"

bool print_summary(const struct outcome *outcome, bool nop, const struct error *err)
{
	if (!outcome || (err && !outcome->calls && !outcome->samples && !outcome->events &&
			 !outcome->lost_hits))
		return false;
	outcome_print(outcome, nop);
	return true;
}
