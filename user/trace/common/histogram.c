#include "user/trace/common/histogram.h"

#include <glib.h>
#include <string.h>

#define STEP_BITS 5
#define STEPS (1U << STEP_BITS)

/* Values below 2 * STEPS have a bucket each. */
static unsigned bucket_of(uint64_t value)
{
	unsigned shift = 63 - __builtin_clzll(value | STEPS) - STEP_BITS;

	return shift * STEPS + (value >> shift);
}

static uint64_t middle_of(unsigned bucket)
{
	unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

void histogram_clear(struct histogram *histogram)
{
	g_free(histogram->counts);
	*histogram = (struct histogram){ 0 };
}

static void extend_to(struct histogram *histogram, unsigned bucket)
{
	unsigned old_first = histogram->length ? histogram->first_bucket : bucket;
	unsigned first = MIN(old_first, bucket);
	unsigned length = MAX(old_first + histogram->length, bucket + 1) - first;
	uint64_t *counts = g_new0(uint64_t, length);

	if (histogram->length)
		memcpy(counts + (old_first - first), histogram->counts,
		       histogram->length * sizeof(*counts));
	g_free(histogram->counts);
	*histogram = (struct histogram){ counts, first, length };
}

void histogram_add_many(struct histogram *histogram, uint64_t value, uint64_t count)
{
	unsigned bucket = bucket_of(value);

	if (G_UNLIKELY(bucket - histogram->first_bucket >= histogram->length))
		extend_to(histogram, bucket);
	histogram->counts[bucket - histogram->first_bucket] += count;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram_add_many(histogram, value, 1);
}

uint64_t histogram_middle(const struct histogram *histogram, unsigned index)
{
	return middle_of(histogram->first_bucket + index);
}

uint64_t histogram_value_at(const struct histogram *histogram, uint64_t rank)
{
	uint64_t seen = 0;

	for (unsigned i = 0; i < histogram->length; i++) {
		seen += histogram->counts[i];
		if (seen >= rank)
			return middle_of(histogram->first_bucket + i);
	}
	return 0;
}

uint64_t histogram_count_octave(const struct histogram *histogram, unsigned power)
{
	uint64_t count = 0;

	for (unsigned i = 0; i < histogram->length; i++) {
		if (middle_of(histogram->first_bucket + i) >> power == 1 ||
		    (power == 0 && histogram->first_bucket + i == 0))
			count += histogram->counts[i];
	}
	return count;
}
