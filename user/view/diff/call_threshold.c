#include "user/view/diff/call_threshold.h"

#include <math.h>

#include "user/base/containers.h"
#include "user/base/units.h"

/* One interrupt or page fault can add this much to a row that has too few calls to show a spread.
 */
#define JITTER_NS NS_PER_MS
/* The part of the estimated cost of tracing that may be wrong. */
#define OVERHEAD_ERROR 0.1

/* A shared machine can run the same code this much slower from one minute to the next. */
#define DRIFT_MAX 1.5
/* A function with less of the self time than this tells nothing about the machine. */
#define DRIFT_SHARE_MIN 0.01

static const struct measure {
	const char *words;
	enum report_field field;
	enum report_field sum; /* the field that it is a figure of */
	bool is_per_call;
	unsigned percentile;
} measures[] = {
	{ "self time", REPORT_SELF, .sum = REPORT_SELF },
	{ "average self time", REPORT_SELF_AVG, REPORT_SELF, .is_per_call = true },
	{ "total time", REPORT_TOTAL, .sum = REPORT_TOTAL },
	{ "average total time", REPORT_TOTAL_AVG, REPORT_TOTAL, .is_per_call = true },
	{ "number of calls", REPORT_CALLS, .sum = REPORT_CALLS },
	{ "p50", REPORT_P50, REPORT_TOTAL, true, 50 },
	{ "p90", REPORT_P90, REPORT_TOTAL, true, 90 },
	{ "p99", REPORT_P99, REPORT_TOTAL, true, 99 },
};

static const struct measure *measure_of(const struct report_table *table)
{
	const struct report_options *options = table->options;

	if (!options->sort_keys && !options->avg_total && !options->avg_self)
		return &measures[0];
	for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
		if (measures[i].field == g_array_index(table->sort_keys, enum report_field, 0))
			return &measures[i];
	}
	return NULL;
}

struct error *call_threshold_check(const struct report_table *table)
{
	if (measure_of(table))
		return NULL;
	return error_hint(
		error_new("--diff-threshold judges the first key of -s, and cannot judge this one"),
		"begin -s with self, self-avg, total, total-avg, call, p50, p90 or p99");
}

/* Of the total time of one call. */
static double deviation_of(const struct function_row *row)
{
	double mean = 0, squares = 0;

	for (unsigned i = 0; i < row->histogram.length; i++)
		mean += (double)row->histogram.counts[i] * histogram_middle(&row->histogram, i) /
			row->calls;
	for (unsigned i = 0; i < row->histogram.length; i++)
		squares += row->histogram.counts[i] *
			   pow(histogram_middle(&row->histogram, i) - mean, 2);
	return sqrt(squares / row->calls);
}

/* No values between these extremes and with this mean can spread more (Bhatia and Davis). */
static double self_deviation_of(const struct function_row *row)
{
	double mean = (double)row->self_ns / row->calls;

	return MIN(sqrt(MAX((row->self.max_ns - mean) * (mean - row->self.min_ns), 0)),
		   deviation_of(row));
}

/* How far a percentile moves if its rank is off by the noise, in the given direction. */
static double percentile_noise(const struct function_row *row, unsigned percent, int direction)
{
	double share = percent / 100.0, rank = ceil(row->calls * share);
	double moved =
		rank + direction * ceil(NOISE_ERRORS * sqrt(row->calls * share * (1 - share)));

	return fabs((double)histogram_value_at(&row->histogram, CLAMP(moved, 1, row->calls)) -
		    histogram_value_at(&row->histogram, CLAMP(rank, 1, row->calls)));
}

struct figure {
	double value;
	double noise;
};

static struct figure figure_of(const struct measure *measure, const struct report_row *row,
			       enum diff_column side, const struct summary *summary)
{
	const struct function_row *source = row->sources[side];
	struct figure figure = { row->values[side][measure->field], 0 };

	if (!source || measure->sum == REPORT_CALLS)
		return figure;
	double calls = source->calls, per_figure = measure->is_per_call ? calls : 1;
	double overhead = source->overhead_ns;

	if (measure->sum == REPORT_TOTAL)
		figure.value = MAX(figure.value - overhead / per_figure, 0);
	else
		overhead = MIN(overhead, reader_cost(summary->reader).per_call_ns *
						 (calls + source->calls_beneath));
	if (measure->percentile)
		figure.noise = calls * percentile_noise(source, measure->percentile, side ? -1 : 1);
	else
		figure.noise = NOISE_ERRORS * sqrt(calls) *
			       (measure->sum == REPORT_SELF ? self_deviation_of(source)
							    : deviation_of(source));
	figure.noise = (figure.noise + OVERHEAD_ERROR * overhead) / per_figure;
	return figure;
}

/* Spans overlap the calls, and a faster server sleeps more. */
static bool is_call(const struct report_row *row)
{
	return row->function->kind != FUNCTION_SPAN && !function_is_off_cpu(row->function);
}

/* The part of the recording in which all of the row's calls were seen. */
static double watched_share(const struct report_table *table, const struct report_row *row,
			    enum diff_column side)
{
	return row->unwatched_ns[side]
		       ? 1 - MIN((double)row->unwatched_ns[side] / table->recorded_ns[side], 1)
		       : 1;
}

/* Calls are counted exactly, so their numbers tell the work, whatever has become slower. */
static struct scale find_scale(const struct report_table *table, bool is_same_work)
{
	g_autoptr(GArray) votes = ARRAY_NEW(struct scale_vote);
	double calls[2] = { 0 };

	if (table->options->diff_scale > 0)
		return scale_given(table->options->diff_scale);
	ARRAY_FOREACH (const struct report_row, row, table->rows) {
		double base = row->values[0][REPORT_CALLS], other = row->values[1][REPORT_CALLS];

		if (!is_call(row) || (row->gaps & GAP_PART_WATCHED) || base < 1 || other < 1)
			continue;
		g_array_append_vals(votes, &(struct scale_vote){ { base, other }, { base, other } },
				    1);
		calls[0] += base;
		calls[1] += other;
	}
	return scale_of_counts(votes, is_same_work || !votes->len ? 1 : calls[1] / calls[0]);
}

static double sum_of(const struct report_table *table, enum report_field field)
{
	double sum = 0;

	ARRAY_FOREACH (const struct report_row, row, table->rows)
		sum += is_call(row) ? row->values[DIFF_COLUMN_BASE][field] : 0;
	return sum;
}

/* Returns how many times as long a call to the typical function takes. */
static double find_drift(const struct report_table *table)
{
	g_autoptr(GArray) votes = ARRAY_NEW(struct scale_vote);
	double least_ns = DRIFT_SHARE_MIN * sum_of(table, REPORT_SELF);

	ARRAY_FOREACH (const struct report_row, row, table->rows) {
		const uint64_t *base = row->values[0], *other = row->values[1];
		struct scale_vote vote = { { base[REPORT_SELF_AVG], other[REPORT_SELF_AVG] },
					   { base[REPORT_SELF], base[REPORT_SELF] } };

		if (is_call(row) && base[REPORT_SELF] >= least_ns)
			g_array_append_val(votes, vote);
	}
	return scale_of_counts(votes, 1).factor;
}

struct judge {
	const struct report_table *table;
	const struct summary *summaries[2];
	const struct measure *measure;
	double scale;
	double drift; /* the slowdown that is put down to the machine, from 1 */
	double whole; /* the base's self time, or its calls */
	struct threshold *threshold;
};

static bool judge_row(const struct judge *judge, const struct report_row *row)
{
	const struct measure *measure = judge->measure;
	double divisors[2] = { watched_share(judge->table, row, DIFF_COLUMN_BASE),
			       watched_share(judge->table, row, DIFF_COLUMN_OTHER) * judge->scale };
	struct figure figures[2];

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		/* Nothing is known of a function that a trace lacks and did not watch throughout.
		 */
		if (divisors[side] <= 0 || (!row->sources[side] && row->unwatched_ns[side]))
			return false;
		figures[side] = figure_of(measure, row, side, judge->summaries[side]);
		figures[side].value /= measure->is_per_call ? 1 : divisors[side];
		figures[side].noise /= measure->is_per_call ? 1 : divisors[side];
	}
	/* This turns a figure of one call into that of the whole row. */
	double calls =
		measure->is_per_call ? MAX(row->values[1][REPORT_CALLS] / divisors[1], 1) : 1;
	struct change change = { figures[0].value, figures[1].value,
				 hypot(figures[0].noise, figures[1].noise) };
	double share = change_amount(change) * calls / MAX(judge->whole, 1);

	if (measure->sum != REPORT_CALLS)
		change.noise = MAX(change.noise + change.other * (1 - 1 / judge->drift),
				   JITTER_NS / calls);
	if (!function_is_off_cpu(row->function))
		return threshold_judge(judge->threshold, function_label(row->function), change,
				       share);
	if (row->function->kind == FUNCTION_SCHEDULE && measure->sum == REPORT_SELF)
		threshold_note_sleep(judge->threshold, change, share);
	return false;
}

struct error *call_threshold_apply(struct report_table *table, const struct summary *base,
				   const struct summary *other, struct threshold **out)
{
	const struct measure *measure = measure_of(table);
	bool is_time = measure->sum != REPORT_CALLS;
	struct scale scale = find_scale(table, ran_to_the_end(base->reader, other->reader));
	double drift = table->options->diff_scale > 0 ? 1 : find_drift(table);
	struct judge judge = { table,
			       { base, other },
			       measure,
			       scale.factor,
			       CLAMP(drift, 1, DRIFT_MAX),
			       .whole = sum_of(table, is_time ? REPORT_SELF : REPORT_CALLS) };

	for (size_t side = 0; side < G_N_ELEMENTS(judge.summaries); side++) {
		if (!function_stats_row(judge.summaries[side]->functions, 0))
			return error_hint(error_new("--diff-threshold: %s shows no calls to judge",
						    judge.summaries[side]->directory),
					  "loosen the filters, or record it again");
	}
	if (measure->is_per_call)
		scale = scale_given(1);
	scale.factor *= is_time ? judge.drift : 1;
	*out = judge.threshold = threshold_new(table->options->diff_threshold.percent,
					       measure->words, is_time, scale);
	ARRAY_FOREACH (struct report_row, row, table->rows)
		row->regressed = judge_row(&judge, row);
	return NULL;
}
