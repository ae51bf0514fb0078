#include "user/view/diff/scale.h"

#include <math.h>
#include <sys/wait.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/diff/change.h"

/* Functions with fewer samples than this in the two traces have one vote together. */
#define VOTE_SAMPLES_MIN 30
/* The expected scale is trusted to 10%, as if each trace had this many samples to show it. */
#define EXPECTED_SAMPLES 200
/* Less than any vote, so that it only breaks a tie. */
#define EXPECTED_WEIGHT 0.5

struct ratio {
	double value;
	double weight;
};

static bool has_exited(const struct reader *reader)
{
	const char *status = reader_info(reader, "exit_status");

	return status && WIFEXITED((int)g_ascii_strtoll(status, NULL, 10));
}

bool ran_to_the_end(const struct reader *base, const struct reader *other)
{
	return has_exited(base) && has_exited(other);
}

static bool is_in_both(const struct scale_vote *vote)
{
	return vote->amounts[0] > 0 && vote->amounts[1] > 0;
}

static double ratio_of(const struct scale_vote *vote)
{
	return vote->amounts[1] / vote->amounts[0];
}

/* Of the ratio, as a part of it. */
static double variance_of(const struct scale_vote *vote)
{
	return 1 / vote->counts[0] + 1 / vote->counts[1];
}

static void add_vote(struct scale_vote *sum, const struct scale_vote *vote)
{
	for (int side = 0; side < 2; side++) {
		sum->amounts[side] += vote->amounts[side];
		sum->counts[side] += vote->counts[side];
	}
}

static int compare_weights(const void *a, const void *b)
{
	return COMPARE(((const struct ratio *)b)->weight, ((const struct ratio *)a)->weight);
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(((const struct ratio *)a)->value, ((const struct ratio *)b)->value);
}

/* Each ratio weighs as much as it is precise. */
static double median_ratio(const GArray *votes, double expected)
{
	g_autoptr(GArray) ratios = ARRAY_NEW(struct ratio);
	double left = 0;

	ARRAY_FOREACH (const struct scale_vote, vote, votes) {
		if (is_in_both(vote))
			g_array_append_vals(
				ratios,
				&(struct ratio){ ratio_of(vote), 1 / sqrt(variance_of(vote)) }, 1);
	}
	if (ratios->len < 2)
		return expected;
	/* The hottest function is the likeliest to have changed, so it must not win by itself. */
	g_array_sort(ratios, compare_weights);
	g_array_index(ratios, struct ratio, 0).weight =
		g_array_index(ratios, struct ratio, 1).weight;
	g_array_append_vals(ratios, &(struct ratio){ expected, EXPECTED_WEIGHT }, 1);
	g_array_sort(ratios, compare_values);
	ARRAY_FOREACH (const struct ratio, ratio, ratios)
		left += ratio->weight / 2;
	ARRAY_FOREACH (const struct ratio, ratio, ratios) {
		left -= ratio->weight;
		if (left <= 0)
			return ratio->value;
	}
	return expected;
}

struct scale scale_of_counts(const GArray *votes, double expected)
{
	return (struct scale){ median_ratio(votes, expected), 0, expected };
}

static GArray *pool_rare_votes(const GArray *votes)
{
	GArray *pooled = ARRAY_NEW(struct scale_vote);
	struct scale_vote rare = { 0 };

	ARRAY_FOREACH (const struct scale_vote, vote, votes) {
		if (vote->counts[0] + vote->counts[1] < VOTE_SAMPLES_MIN)
			add_vote(&rare, vote);
		else
			g_array_append_vals(pooled, vote, 1);
	}
	if (rare.counts[0] + rare.counts[1] >= VOTE_SAMPLES_MIN)
		g_array_append_val(pooled, rare);
	return pooled;
}

/* The median is one function's ratio. All the functions that agree with it give a better one. */
struct scale scale_of_samples(const GArray *votes, double expected)
{
	g_autoptr(GArray) pooled = pool_rare_votes(votes);
	double median = median_ratio(pooled, expected);
	struct scale_vote steady = { 0 };

	ARRAY_FOREACH (const struct scale_vote, vote, pooled) {
		if (is_in_both(vote) &&
		    fabs(log(ratio_of(vote) / median)) <= NOISE_ERRORS * sqrt(variance_of(vote)))
			add_vote(&steady, vote);
	}
	double least = 2.0 / EXPECTED_SAMPLES;

	if (!is_in_both(&steady))
		return (struct scale){ expected, sqrt(least), expected };
	double variance = variance_of(&steady), ratio = ratio_of(&steady);

	if (variance <= least || fabs(log(ratio / expected)) > NOISE_ERRORS * sqrt(variance))
		return (struct scale){ ratio, sqrt(variance), expected };
	/* The expected scale makes up for the samples that are lacking. */
	return (struct scale){ expected * pow(ratio / expected, least / variance), sqrt(least),
			       expected };
}

char *scale_describe(struct scale scale, const char *other_directory)
{
	g_autofree char *directory = text_printable(other_directory);

	return g_strdup_printf("the times of %s are divided by %.3f, %s", directory, scale.factor,
			       scale.error > 0 ? "so that the typical function is unchanged"
					       : "as --diff-scale says");
}
