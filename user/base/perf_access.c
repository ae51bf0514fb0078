#include "user/base/perf_access.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/syscall.h>

/* Above it, Debian's and Ubuntu's kernels ask for CAP_SYS_ADMIN whatever the event. */
#define UPSTREAM_MAX_PARANOID 2

static int paranoid_level(void)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL)
		       ? g_ascii_strtoll(text, NULL, 10)
		       : 0;
}

struct error *perf_open_error(int code)
{
	struct error *err = error_errno(code, "cannot open a perf event");
	int level = code == EACCES ? paranoid_level() : 0;

	if (level > UPSTREAM_MAX_PARANOID)
		return error_hint(
			err,
			"kernel.perf_event_paranoid is %d, at which CAP_PERFMON is not enough, so run it with sudo or set that to %d",
			level, UPSTREAM_MAX_PARANOID);
	if (code == EMFILE)
		return error_hint(err,
				  "each thread takes a descriptor for each CPU; raise ulimit -n");
	if (code == EACCES || code == EPERM)
		return error_hint(
			err,
			"run it with sudo, or grant CAP_PERFMON and allow perf_event_open in the seccomp profile");
	return error_hint(err, "the kernel needs CONFIG_PERF_EVENTS");
}

struct error *perf_check_clock(void)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(clock),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .disabled = true };
	AUTO(fd) int fd = syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? perf_open_error(errno) : NULL;
}
