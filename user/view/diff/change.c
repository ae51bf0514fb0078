#include "user/view/diff/change.h"

#include <math.h>

#include "user/view/output/format.h"

char *scaled_time_text(double ns)
{
	return ns < 0.5 ? g_strdup("0 us") : duration_text(llround(MIN(ns, 0x1p62)));
}

char *change_amount_text(struct change change)
{
	double amount = change_amount(change);
	g_autofree char *size = scaled_time_text(fabs(amount));

	return g_strconcat(amount >= 0.5 ? "+" : amount <= -0.5 ? "-" : "", size, NULL);
}

char *change_percent_text(struct change change)
{
	if (change.base > 0 && change.other > 0)
		/* Adding 0 turns -0 into 0. */
		return g_strdup_printf(
			"%+.1f%%", round(1000 * change_amount(change) / change.base) / 10 + 0.0);
	return g_strdup(change.other > 0 ? "new" : change.base > 0 ? "gone" : "");
}
