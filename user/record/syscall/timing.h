/* Times a system call and a page fault of bputrace's own, to learn what watching them costs. */
#pragma once

#include <stdint.h>

/* Each takes well under a millisecond. */
uint64_t time_own_syscall(void);
uint64_t time_own_fault(void);
