#include "user/view/diff/threshold.h"

#include "user/base/containers.h"
#include "user/base/text.h"

/* It also keeps the rows that can fail by chance to about a hundred, however large the program. */
#define SHARE_MIN 0.01
#define NAMES_MAX 20

struct threshold {
	double percent;
	const char *measure;
	bool is_time;
	struct scale scale;
	GPtrArray *regressions; /* a line for each */
	GPtrArray *doubts;	/* the same for rows that only their noise has excused */
	bool sleeps_more;
};

struct threshold *threshold_new(double percent, const char *measure, bool is_time,
				struct scale scale)
{
	struct threshold threshold = { percent,
				       measure,
				       is_time,
				       scale,
				       .regressions = g_ptr_array_new_with_free_func(g_free),
				       .doubts = g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&threshold, sizeof(threshold));
}

void threshold_free(struct threshold *threshold)
{
	if (!threshold)
		return;
	g_ptr_array_unref(threshold->regressions);
	g_ptr_array_unref(threshold->doubts);
	g_free(threshold);
}

static char *figure_text(const struct threshold *threshold, double figure)
{
	return threshold->is_time ? scaled_time_text(figure) : g_strdup_printf("%.0f", figure);
}

static double excess_of(const struct threshold *threshold, struct change change)
{
	return change_amount(change) - change.base * threshold->percent / 100;
}

void threshold_note_sleep(struct threshold *threshold, struct change change, double share)
{
	threshold->sleeps_more = share >= SHARE_MIN && excess_of(threshold, change) > change.noise;
}

bool threshold_judge(struct threshold *threshold, const char *name, struct change change,
		     double share)
{
	double excess = excess_of(threshold, change);

	if (excess <= 0 || share < SHARE_MIN)
		return false;
	g_autofree char *base = figure_text(threshold, change.base);
	g_autofree char *other = figure_text(threshold, change.other);
	g_autofree char *noise = figure_text(threshold, change.noise);
	g_autofree char *percent = change_percent_text(change);

	g_ptr_array_add(excess > change.noise ? threshold->regressions : threshold->doubts,
			g_strdup_printf("%s: %s went from %s to %s (%s, noise %s)", name,
					threshold->measure, base, other, percent, noise));
	return excess > change.noise;
}

bool threshold_is_exceeded(const struct threshold *threshold)
{
	return threshold->regressions->len;
}

void threshold_tell(const struct threshold *threshold)
{
	const GPtrArray *regressions = threshold->regressions, *doubts = threshold->doubts;
	const struct scale *scale = &threshold->scale;

	for (unsigned i = 0; i < MIN(regressions->len, NAMES_MAX); i++)
		notice("regression: %s", (char *)regressions->pdata[i]);
	if (regressions->len) {
		notice("--diff-threshold: %u %s by more than %g%%", regressions->len,
		       regressions->len == 1 ? "row grew" : "rows grew", threshold->percent);
		return;
	}
	notice("--diff-threshold: no row's %s grew by more than %g%% and its noise",
	       threshold->measure, threshold->percent);
	if (doubts->len)
		notice("longer runs would settle %u %s within the noise, such as %s", doubts->len,
		       doubts->len == 1 ? "row" : "rows", (char *)doubts->pdata[0]);
	if (threshold->sleeps_more)
		notice("the time asleep grew by more than that; -s total judges it too");
	if (scale->factor > scale->expected * (1 + threshold->percent / 100) &&
	    scale->factor > scale->expected * (1 + NOISE_ERRORS * scale->error))
		notice("the typical function grew %.2f times, which was put down to the run and not to the code; if both runs did the same work, give --diff-scale=1",
		       scale->factor);
}
