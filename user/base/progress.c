#include "user/base/progress.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "user/base/clock.h"

#define QUIET_NS (400 * NS_PER_MS)
#define INTERVAL_NS (100 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static _Thread_local uint64_t next_update;
static atomic_bool shown; /* any thread's notice clears the line */

void progress_show(const char *activity, size_t done, size_t total)
{
	uint64_t now = now_ns();

	if (!next_update)
		next_update = now + QUIET_NS;
	if (now < next_update)
		return;
	next_update = now + INTERVAL_NS;
	shown = isatty(STDERR_FILENO);
	if (shown)
		fprintf(stderr, ERASE_LINE "bputrace: %s %zu%%", activity,
			total ? 100 * done / total : 100);
}

void progress_clear(void)
{
	if (atomic_exchange(&shown, false))
		fputs(ERASE_LINE, stderr);
	next_update = 0;
}
