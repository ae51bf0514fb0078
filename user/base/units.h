/* Numbers, times and sizes as users write them. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "user/base/error.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SEC UINT64_C(1000000000)

/* A whole number from `min` to `max`. */
MUST_CHECK struct error *units_parse_count(const char *text, uint64_t min, uint64_t max,
					   uint64_t *out);
/* "1.5ms", "2 s". A bare number counts in units of `bare_unit_ns`. */
MUST_CHECK struct error *units_parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *out);
/* "4096", "128k", "1.5GB", in powers of 1024. */
MUST_CHECK struct error *units_parse_size(const char *text, uint64_t *out);

/* 0 for the clock of a process that has ended. */
uint64_t clock_ns(clockid_t clock);
/*
 * The clock of every trace: CLOCK_MONOTONIC as BPF and perf read it, which no time namespace
 * shifts. It is therefore no deadline for a system call that takes an absolute time.
 */
uint64_t now_ns(void);
/* How far a process's time namespace sets its CLOCK_MONOTONIC ahead of now_ns(). */
int64_t monotonic_offset_ns(int pid);
