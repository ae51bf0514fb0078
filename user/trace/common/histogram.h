/*
 * A log-linear histogram of durations, whose size does not grow with their number. Each power of
 * two is cut into 32 buckets, so the middle of a bucket is within 1/64 of every value in it.
 */
#pragma once

#include <stdint.h>

/* Starts zeroed. It holds only the buckets from the lowest in use to the highest. */
struct histogram {
	uint64_t *counts;
	unsigned first_bucket;
	unsigned length;
};

void histogram_clear(struct histogram *histogram);
void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_add_many(struct histogram *histogram, uint64_t value, uint64_t count);
/* The middle of the bucket whose count is counts[index]. */
uint64_t histogram_middle(const struct histogram *histogram, unsigned index);
/* The middle of the bucket that holds the value of this rank, the lowest being 1. */
uint64_t histogram_value_at(const struct histogram *histogram, uint64_t rank);
/* How many values lie in [2^power, 2^(power + 1)). Power 0 includes the value 0. */
uint64_t histogram_count_octave(const struct histogram *histogram, unsigned power);
