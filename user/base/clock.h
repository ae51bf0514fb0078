/* Reads the time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SEC UINT64_C(1000000000)

/* Returns 0 for the CPU clock of a process that has ended. */
uint64_t clock_ns(clockid_t clock);
/*
 * The clock of every trace: CLOCK_MONOTONIC as BPF and perf read it, without the offset of a time
 * namespace. Do not use it for a system call that takes an absolute time.
 */
uint64_t now_ns(void);
/* How far a process's time namespace sets its CLOCK_MONOTONIC ahead of now_ns(). */
int64_t monotonic_offset_ns(int pid);
