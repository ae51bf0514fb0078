#include "user/record/syscall/timing.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/base/clock.h"

#define BATCHES 8
#define ROUNDS 16

/* The quickest batch is the one that nothing interrupted. */
static uint64_t time_work(void (*work)(void *page), void *page)
{
	uint64_t least_ns = UINT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = now_ns();

		for (int i = 0; i < ROUNDS; i++)
			work(page);
		uint64_t elapsed_ns = now_ns() - start;

		least_ns = MIN(least_ns, elapsed_ns);
	}
	return least_ns / ROUNDS;
}

static void make_syscall(G_GNUC_UNUSED void *page)
{
	getppid();
}

static void take_fault(void *page)
{
	madvise(page, 1, MADV_DONTNEED);
	(void)*(volatile char *)page;
}

uint64_t time_own_syscall(void)
{
	return time_work(make_syscall, NULL);
}

uint64_t time_own_fault(void)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return 0;
	uint64_t ns = time_work(take_fault, page);

	munmap(page, 1);
	return ns;
}
