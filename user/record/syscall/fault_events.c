#include "user/record/syscall/fault_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/base/perf_access.h"

struct fault_events {
	const struct tracer_bpf *bpf;
	GArray *fds;
	bool is_paused;
};

struct fault_events *fault_events_new(const struct tracer_bpf *bpf)
{
	return g_memdup2(&(struct fault_events){ bpf, ARRAY_NEW(int), false },
			 sizeof(struct fault_events));
}

void fault_events_free(struct fault_events *events)
{
	if (!events)
		return;
	ARRAY_FOREACH (const int, fd, events->fds)
		close(*fd);
	g_array_unref(events->fds);
	g_free(events);
}

/* A fault that the kernel takes on a thread's behalf is part of a system call. */
static struct error *add_event(struct fault_events *events, int tid, unsigned counter,
			       const struct bpf_program *program)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attributes),
					      .config = counter,
					      .sample_period = 1,
					      .disabled = events->is_paused,
					      .inherit = true,
					      .exclude_kernel = true };
	int fd = syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == ESRCH ? NULL : perf_open_error(errno);
	g_array_append_val(events->fds, fd);
	return ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program))
		       ? error_errno(errno, "attaching to a perf event")
		       : NULL;
}

struct error *fault_events_add(struct fault_events *events, int tid)
{
	const struct tracer_bpf *bpf = events->bpf;

	TRY(add_event(events, tid, PERF_COUNT_SW_PAGE_FAULTS_MIN, bpf->progs.on_minor_fault_end));
	TRY(add_event(events, tid, PERF_COUNT_SW_PAGE_FAULTS_MAJ, bpf->progs.on_major_fault_end));
	return add_event(events, tid, PERF_COUNT_SW_PAGE_FAULTS, bpf->progs.on_fault);
}

void fault_events_pause(struct fault_events *events, bool paused)
{
	ARRAY_FOREACH (const int, fd, events->fds)
		ioctl(*fd, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	events->is_paused = paused;
}
