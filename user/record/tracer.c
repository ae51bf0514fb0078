#include "user/record/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/record/closer.h"
#include "user/record/privileges.h"

/* Debian 12's libbpf and kernel headers predate uprobe_multi. */
#define ATTACH_UPROBE_MULTI 48
#define UPROBE_MULTI_RETURN 1

struct uprobe_multi_attributes {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, flags, pid, padding;
};

/* Holds the stack snapshots and the task records that must fit beside a full buffer. */
#define RING_HEADROOM (1 << 20)
#define LONG_DEADLINE_NS (60 * NS_PER_SEC)
#define SNAPSHOT_TIMER_NS (200 * NS_PER_US)
#define STOP_DRAINING (-EINTR)

struct tracer {
	struct tracer_bpf *bpf;
	struct ring_buffer *ring;
	struct probe_spec *probes;
	size_t probes_size;
	GArray *tracepoints; /* int: descriptors */
	void (*handle)(void *context, const struct ring_head *record);
	void *context;
	uint64_t drain_until;
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
	G_GNUC_PRINTF(2, 0);
static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_WARN && g_getenv("BPUTRACE_DEBUG")
		       ? vfprintf(stderr, format, arguments)
		       : 0;
}

static struct error *load_error(int code)
{
	g_autofree char *lockdown = lockdown_mode();
	struct error *err = error_errno(code, "cannot load the BPF programs");

	if (g_str_equal(lockdown, "confidentiality"))
		return error_hint(err,
				  "the kernel is locked down; boot it with lockdown=integrity");
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return error_hint(err, "the kernel needs CONFIG_DEBUG_INFO_BTF and a mounted /sys");
	if (code == EPERM)
		return error_hint(
			err,
			"a container needs the host's CAP_BPF and CAP_PERFMON, and a seccomp profile that allows bpf");
	return error_hint(err,
			  "run bputrace doctor, or set BPUTRACE_DEBUG=1 for the kernel's reason");
}

static int deliver(void *context, void *data, G_GNUC_UNUSED size_t size)
{
	struct tracer *tracer = context;
	const struct ring_head *record = data;

	tracer->handle(tracer->context, record);
	return record->time > tracer->drain_until ? STOP_DRAINING : 0;
}

static struct error *load(struct tracer *tracer, const struct tracer_options *options)
{
	struct tracer_bpf *bpf = tracer->bpf = tracer_bpf__open();
	uint64_t ring_bytes =
		MAX(UINT64_C(1) << g_bit_storage(options->buffer_bytes - 1), 2 * RING_HEADROOM);

	if (!bpf)
		return load_error(errno);
	bpf->rodata->ring_limit = MIN(options->buffer_bytes, ring_bytes - RING_HEADROOM);
	bpf->rodata->growth_deadline_ns = options->growth_deadline_ns;
	bpf->rodata->long_deadline_ns = LONG_DEADLINE_NS;
	bpf_map__set_max_entries(bpf->maps.ring, ring_bytes);
	bpf_map__set_max_entries(bpf->maps.probes, options->probe_capacity);
	bpf_program__set_expected_attach_type(bpf->progs.on_probe, ATTACH_UPROBE_MULTI);
	bpf_program__set_expected_attach_type(bpf->progs.on_return, ATTACH_UPROBE_MULTI);
	bpf_program__set_autoload(bpf->progs.on_return, options->uretprobes);
	bpf_program__set_autoload(bpf->progs.on_switch, options->sched_events);
	bpf->rodata->has_btf = true;
	if (options->configure)
		options->configure(options->context, bpf);
	if (tracer_bpf__load(bpf))
		return load_error(errno);
	size_t size = options->probe_capacity * sizeof(struct probe_spec);
	void *probes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(bpf->maps.probes), 0);

	if (probes == MAP_FAILED)
		return load_error(errno);
	tracer->probes = probes;
	tracer->probes_size = size;
	tracer->ring = ring_buffer__new(bpf_map__fd(bpf->maps.ring), deliver, tracer, NULL);
	return tracer->ring ? NULL : load_error(errno);
}

/* A directory is no file to probe. A kernel that filters by process first rejects the pid. */
static struct error *check_uprobe_multi(struct tracer *tracer)
{
	uint64_t zero = 0;
	struct link_request request = {
		.pid = getpid(), .path = "/", .offsets = &zero, .cookies = &zero, .count = 1
	};
	int with_pid = tracer_link(tracer, &request);

	request.pid = -1;
	if (with_pid == -EPERM || with_pid == -EACCES)
		return error_hint(error_errno(EPERM, "cannot create uprobes"),
				  "this kernel asks for CAP_SYS_ADMIN; run it with sudo");
	if (with_pid != -EBADF)
		return error_hint(error_new("this kernel has no uprobe_multi links"),
				  "use Linux 6.10 or later, or a recent 6.6");
	if (tracer_link(tracer, &request) != -EINVAL)
		return error_hint(
			error_new(
				"this kernel's uprobe_multi links see only a process's main thread"),
			"use Linux 6.10 or later, or a recent 6.6");
	return NULL;
}

static struct error *attach_tracepoints(struct tracer *tracer)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, tracer->bpf->obj)
	{
		bool is_raw = bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT;

		if (!bpf_program__autoload(program) ||
		    (!is_raw && bpf_program__expected_attach_type(program) != BPF_TRACE_RAW_TP))
			continue;
		const char *name = strchr(bpf_program__section_name(program), '/') + 1;
		int fd = bpf_raw_tracepoint_open(is_raw ? name : NULL, bpf_program__fd(program));

		if (fd < 0)
			return load_error(errno);
		g_array_append_val(tracer->tracepoints, fd);
	}
	return NULL;
}

struct error *tracer_new(const struct tracer_options *options, struct tracer **out)
{
	AUTO(tracer) struct tracer *tracer = g_new0(struct tracer, 1);

	tracer->tracepoints = ARRAY_NEW(int);
	libbpf_set_print(print_libbpf);
	TRY(privileges_check());
	TRY(load(tracer, options));
	TRY(check_uprobe_multi(tracer));
	TRY(attach_tracepoints(tracer));
	*out = TAKE(tracer);
	return NULL;
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer)
		return;
	ARRAY_FOREACH (const int, fd, tracer->tracepoints)
		close_later(*fd);
	g_array_unref(tracer->tracepoints);
	ring_buffer__free(tracer->ring);
	if (tracer->probes)
		munmap(tracer->probes, tracer->probes_size);
	tracer_bpf__destroy(tracer->bpf);
	close_wait();
	g_free(tracer);
}

struct tracer_bpf *tracer_skeleton(const struct tracer *tracer)
{
	return tracer->bpf;
}

/* Returns an errno value. */
static int iterate_tasks(const struct bpf_program *program, int pid, int tid)
{
	union bpf_iter_link_info tasks = { .task = { .pid = pid, .tid = tid } };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &tasks,
		    .iter_info_len = sizeof(tasks));
	AUTO(fd) int link = bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);
	AUTO(fd) int iterator = link < 0 ? -1 : bpf_iter_create(link);
	char nothing;

	return iterator < 0 || read(iterator, &nothing, 1) < 0 ? errno : 0;
}

struct error *tracer_adopt(struct tracer *tracer, int pid)
{
	/* Twice, for a thread started by one that the first pass had not reached. */
	for (int pass = 0; pass < 2; pass++) {
		int code = iterate_tasks(tracer->bpf->progs.adopt_threads, pid, 0);

		if (code)
			return error_errno(code, "cannot list the threads of process %d", pid);
	}
	return NULL;
}

void tracer_arm(struct tracer *tracer)
{
	tracer->bpf->bss->armed = true;
}

void tracer_disarm(struct tracer *tracer)
{
	tracer->bpf->bss->armed = false;
	tracer->bpf->bss->tracer_gone = true;
}

void tracer_pause_growth(struct tracer *tracer, bool paused)
{
	tracer->bpf->bss->growth_paused = paused;
}

int tracer_wakeup_fd(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.ring);
}

void tracer_will_sleep(struct tracer *tracer)
{
	tracer->bpf->bss->tracer_asleep = true;
}

bool tracer_drain(struct tracer *tracer, void (*handle)(void *, const struct ring_head *),
		  void *context)
{
	tracer->handle = handle;
	tracer->context = context;
	tracer->drain_until = now_ns();
	return ring_buffer__consume(tracer->ring) == STOP_DRAINING;
}

void tracer_publish(struct tracer *tracer, uint32_t probe, const struct probe_spec *spec)
{
	struct probe_spec *row = &tracer->probes[probe], operands = *spec;

	/* The probe may be firing: what the flags refer to goes first. */
	operands.flags = row->flags & spec->flags;
	memcpy(row, &operands, offsetof(struct probe_spec, hits));
	__atomic_store_n(&row->flags, spec->flags, __ATOMIC_RELEASE);
}

uint32_t tracer_hit_count(const struct tracer *tracer, uint32_t probe)
{
	return __atomic_load_n(&tracer->probes[probe].hits, __ATOMIC_RELAXED);
}

bool tracer_know(struct tracer *tracer, const struct known_key *key, uint32_t reach)
{
	return bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.known), key, &reach, BPF_ANY) == 0;
}

void tracer_forget(struct tracer *tracer, const struct known_key *key)
{
	bpf_map_delete_elem(bpf_map__fd(tracer->bpf->maps.known), key);
}

void tracer_answer(struct tracer *tracer, uint32_t ticket)
{
	__atomic_store_n(&tracer->bpf->bss->answers[ticket % ANSWER_SLOTS], ticket,
			 __ATOMIC_RELEASE);
}

int tracer_link(struct tracer *tracer, const struct link_request *request)
{
	struct uprobe_multi_attributes attributes = {
		.program_fd = bpf_program__fd(request->uretprobes ? tracer->bpf->progs.on_return
								  : tracer->bpf->progs.on_probe),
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

bool tracer_request_snapshot(struct tracer *tracer, int tid)
{
	int requests = bpf_map__fd(tracer->bpf->maps.snapshot_requests);
	uint8_t value = 1;

	bpf_map_update_elem(requests, &tid, &value, BPF_ANY);
	iterate_tasks(tracer->bpf->progs.snapshot_sleeper, 0, tid);
	return bpf_map_lookup_elem(requests, &tid, &value) != 0;
}

int tracer_snapshot_timer(struct tracer *tracer, int tid)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = SNAPSHOT_TIMER_NS };
	int fd = syscall(SYS_perf_event_open, &timer, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		      bpf_program__fd(tracer->bpf->progs.snapshot_runner));
	return fd;
}

void tracer_cancel_snapshot(struct tracer *tracer, int tid)
{
	bpf_map_delete_elem(bpf_map__fd(tracer->bpf->maps.snapshot_requests), &tid);
}

void tracer_expect_snapshots(struct tracer *tracer, bool expected)
{
	tracer->bpf->bss->snapshots_wanted = expected;
}

void tracer_unsent_losses(struct tracer *tracer, void (*handle)(void *, const struct ring_head *),
			  void *context)
{
	int threads = bpf_map__fd(tracer->bpf->maps.threads);
	struct thread_state thread;
	uint32_t key;

	for (const uint32_t *last = NULL; bpf_map_get_next_key(threads, last, &key) == 0;
	     last = &key) {
		if (bpf_map_lookup_elem(threads, &key, &thread) == 0 && thread.loss.hits)
			handle(context, &thread.loss.head);
	}
}

uint64_t tracer_lost_switches(const struct tracer *tracer)
{
	return tracer->bpf->bss->lost_switches;
}

uint64_t tracer_lost_task_records(const struct tracer *tracer)
{
	return tracer->bpf->bss->lost_task_records;
}
