#include "user/record/kernel/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

/* Debian 12's libbpf and kernel headers predate uprobe_multi. */
#define ATTACH_UPROBE_MULTI 48
#define UPROBE_MULTI_RETURN 1

#define UPROBE_EVENT_TYPE "/sys/bus/event_source/devices/uprobe/type"
#define UPROBE_EVENT_RETURN 1

struct uprobe_multi_attributes {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, flags, pid, padding;
};

void uprobes_prepare_multi(struct bpf_program *program)
{
	bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
}

int uprobes_link_many(const struct bpf_program *program, const struct link_request *request)
{
	struct uprobe_multi_attributes attributes = {
		.program_fd = bpf_program__fd(program),
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)request->path,
		.offsets = (uintptr_t)request->offsets,
		.cookies = (uintptr_t)request->cookies,
		.count = request->count,
		.flags = request->uretprobes ? UPROBE_MULTI_RETURN : 0,
		.pid = request->pid,
	};

	/* To the kernel, pid 0 is every process. */
	g_assert(request->pid != 0);
	int fd = syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));

	return fd < 0 ? -errno : fd;
}

/* The perf event type of uprobes, or 0 if the kernel has none. */
static uint32_t event_type(void)
{
	static uint32_t type;
	g_autofree char *text = NULL;

	if (!type && g_file_get_contents(UPROBE_EVENT_TYPE, &text, NULL, NULL))
		type = g_ascii_strtoull(text, NULL, 10);
	return type;
}

static int open_event(int pid, const char *path, uint64_t offset, bool is_return)
{
	struct perf_event_attr event = { .type = event_type(),
					 .size = sizeof(event),
					 .config = is_return ? UPROBE_EVENT_RETURN : 0,
					 .uprobe_path = (uintptr_t)path,
					 .probe_offset = offset };

	g_assert(pid > 0);
	return syscall(SYS_perf_event_open, &event, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The event counts one thread, but its program runs for all that share that thread's memory. */
int uprobes_link_one(const struct bpf_program *program, const struct link_request *request)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = *request->cookies);
	AUTO(fd)
	int event = open_event(request->pid, request->path, *request->offsets, request->uretprobes);

	g_assert(request->count == 1);
	if (event < 0)
		return -errno;
	return bpf_link_create(bpf_program__fd(program), event, BPF_PERF_EVENT, &options);
}

struct error *uprobes_check_one(void)
{
	if (!event_type())
		return error_hint(error_new("this kernel offers no uprobes"),
				  "it needs CONFIG_UPROBE_EVENTS and a mounted /sys");
	/* The kernel checks permissions before it finds that a directory cannot be probed. */
	AUTO(fd) int event = open_event(getpid(), "/", 0, false);

	if (event < 0 && (errno == EACCES || errno == EPERM))
		return error_hint(error_errno(errno, "cannot create uprobes"),
				  "this kernel asks for CAP_SYS_ADMIN; run it with sudo");
	return NULL;
}
