#include "user/base/clock.h"

#include <glib.h>
#include <stdbool.h>

#define MONOTONIC_FIELD "monotonic"

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SEC + now.tv_nsec;
}

static int64_t read_monotonic_offset(const char *path)
{
	g_autofree char *text = NULL;
	const char *line =
		g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, MONOTONIC_FIELD) : NULL;
	char *end;

	if (!line)
		return 0;
	int64_t seconds = g_ascii_strtoll(line + strlen(MONOTONIC_FIELD), &end, 10);

	return seconds * (int64_t)NS_PER_SEC + g_ascii_strtoll(end, NULL, 10);
}

int64_t monotonic_offset_ns(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/timens_offsets", pid);

	return read_monotonic_offset(path);
}

uint64_t now_ns(void)
{
	static int64_t offset;
	static size_t is_known;

	if (g_once_init_enter(&is_known)) {
		offset = read_monotonic_offset("/proc/self/timens_offsets");
		g_once_init_leave(&is_known, true);
	}
	return clock_ns(CLOCK_MONOTONIC) - offset;
}
