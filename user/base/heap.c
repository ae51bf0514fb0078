#include "user/base/heap.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* The most that glibc accepts, and only on a 64-bit CPU. */
#define MAX_HEAP_BLOCK (32 << 20)
#define HUGE_HEAP_BYTES (192 << 20)
#define USUAL_TOP_PAD (128 << 10)

void heap_keep_freed_memory(void)
{
	/* Small freed blocks are otherwise merged in bulk, once they have left the cache. */
	mallopt(M_MXFAST, 0);
	if (mallopt(M_MMAP_THRESHOLD, MAX_HEAP_BLOCK))
		mallopt(M_TRIM_THRESHOLD, MAX_HEAP_BLOCK);
}

void heap_use_huge_pages(void)
{
	char *start = sbrk(0);

	start -= (uintptr_t)start % getpagesize();
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_BYTES);
	mallopt(M_TOP_PAD, HUGE_HEAP_BYTES);
	g_free(g_try_malloc(MAX_HEAP_BLOCK / 2));
	mallopt(M_TOP_PAD, USUAL_TOP_PAD);
	madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
}
