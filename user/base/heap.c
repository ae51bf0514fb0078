#include "user/base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define GROWTH_BYTES (30 << 20)
/* The most that glibc accepts. On a 32-bit CPU it refuses even that, and nothing changes. */
#define MAX_HEAP_BLOCK (32 << 20)

void heap_expect_growth(void)
{
	if (!mallopt(M_MMAP_THRESHOLD, MAX_HEAP_BLOCK))
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * MAX_HEAP_BLOCK);
	char *block = malloc(GROWTH_BYTES);

	/* The advice outlasts the block, and only the pages that are used take memory. */
	if (block)
		madvise(block - (uintptr_t)block % getpagesize(), GROWTH_BYTES, MADV_HUGEPAGE);
	free(block);
}
