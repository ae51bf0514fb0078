#include "user/sampling/clocks.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>

#include "user/base/containers.h"
#include "user/base/perf_access.h"
#include "user/base/units.h"

/* Within what the kernel lets any user lock for each CPU. */
#define BUFFER_BYTES (256 << 10)
#define TICKLESS_CPUS "/sys/devices/system/cpu/nohz_full"

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
};

/* The kernel lets inherited events share a buffer only if they are bound to one CPU. */
struct cpu_buffer {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control;
};

struct perf_events {
	GArray *report_fds;
	GArray *clock_fds;
};

struct clocks {
	int program_fd;
	GArray *buffers;
	GHashTable
		*events; /* by tid; all the inherited ones are under 0, and outlast their thread */
	GArray *changes; /* by time */
	unsigned changes_given;
	uint64_t read_at;
};

static size_t mapped_bytes(void)
{
	return getpagesize() + BUFFER_BYTES;
}

static struct perf_event_attr software_event(unsigned config)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = config,
					 .use_clockid = true,
					 .clockid = CLOCK_MONOTONIC };
}

static int open_event(struct perf_event_attr *event, int tid, int cpu)
{
	return syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The buffer belongs to a perf event on bputrace itself, so it outlasts every sampled thread. */
static struct error *add_buffer(struct clocks *clocks, int cpu)
{
	struct perf_event_attr holder = software_event(PERF_COUNT_SW_DUMMY);

	holder.disabled = true;
	AUTO(fd) int fd = open_event(&holder, 0, cpu);

	if (fd < 0)
		return errno == ENODEV ? NULL : perf_open_error(errno);
	void *control = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (control == MAP_FAILED)
		return error_hint(error_errno(errno, "cannot map a perf buffer"),
				  "raise ulimit -l, or grant CAP_IPC_LOCK");
	g_array_append_vals(clocks->buffers, &(struct cpu_buffer){ cpu, take_fd(&fd), control }, 1);
	return NULL;
}

static void clear_change(void *change)
{
	g_free(((struct mapping_change *)change)->path);
}

static void close_all(GArray *fds)
{
	ARRAY_FOREACH (const int, fd, fds)
		close(*fd);
	g_array_unref(fds);
}

static void close_events(void *pointer)
{
	struct perf_events *events = pointer;

	close_all(events->report_fds);
	close_all(events->clock_fds);
	g_free(events);
}

struct error *clocks_new(int program_fd, struct clocks **out)
{
	AUTO(clocks) struct clocks *clocks = g_new0(struct clocks, 1);

	clocks->program_fd = program_fd;
	clocks->buffers = ARRAY_NEW(struct cpu_buffer);
	clocks->events = table_new(close_events);
	clocks->changes = ARRAY_NEW(struct mapping_change);
	g_array_set_clear_func(clocks->changes, clear_change);
	for (int cpu = 0, count = get_nprocs_conf(); cpu < count; cpu++)
		TRY(add_buffer(clocks, cpu));
	*out = TAKE(clocks);
	return NULL;
}

void clocks_free(struct clocks *clocks)
{
	if (!clocks)
		return;
	g_hash_table_unref(clocks->events);
	ARRAY_FOREACH (const struct cpu_buffer, buffer, clocks->buffers) {
		munmap(buffer->control, mapped_bytes());
		close(buffer->fd);
	}
	g_array_unref(clocks->buffers);
	g_array_unref(clocks->changes);
	g_free(clocks);
}

/* Opens an event and gives it a buffer or a program. */
static struct error *add_event(GArray *fds, struct perf_event_attr *event, int tid, int cpu,
			       unsigned long request, int argument)
{
	/* To the kernel, -1 is every process. */
	g_assert(tid > 0);
	event->disabled = event->enable_on_exec;
	int fd = open_event(event, tid, cpu);

	if (fd < 0)
		return errno == ESRCH ? NULL : perf_open_error(errno);
	g_array_append_val(fds, fd);
	return ioctl(fd, request, argument) ? perf_open_error(errno) : NULL;
}

static struct perf_events *events_under(struct clocks *clocks, int key)
{
	struct perf_events *events = g_hash_table_lookup(clocks->events, KEY(key));

	if (!events) {
		events = g_new(struct perf_events, 1);
		*events = (struct perf_events){ ARRAY_NEW(int), ARRAY_NEW(int) };
		g_hash_table_insert(clocks->events, KEY(key), events);
	}
	return events;
}

struct error *clocks_follow(struct clocks *clocks, const struct clock_request *request)
{
	struct perf_event_attr changes = software_event(PERF_COUNT_SW_DUMMY);
	struct perf_event_attr clock = software_event(PERF_COUNT_SW_CPU_CLOCK);

	clocks_forget(clocks, request->tid);
	struct perf_events *events = events_under(clocks, request->is_inherited ? 0 : request->tid);

	changes.mmap = changes.mmap2 = changes.comm = changes.comm_exec = true;
	changes.sample_id_all = true;
	changes.sample_type = PERF_SAMPLE_TIME;
	changes.enable_on_exec = clock.enable_on_exec = request->from_exec;
	changes.inherit = clock.inherit = request->is_inherited;
	ARRAY_FOREACH (const struct cpu_buffer, buffer, clocks->buffers) {
		if (request->reports_changes)
			TRY(add_event(events->report_fds, &changes, request->tid, buffer->cpu,
				      PERF_EVENT_IOC_SET_OUTPUT, buffer->fd));
	}
	clock.sample_period = request->period_ns;
	return request->period_ns ? add_event(events->clock_fds, &clock, request->tid, -1,
					      PERF_EVENT_IOC_SET_BPF, clocks->program_fd)
				  : NULL;
}

void clocks_forget(struct clocks *clocks, int tid)
{
	g_hash_table_remove(clocks->events, KEY(tid));
}

/* The kernel passes the request on to the events that were inherited. */
void clocks_pause(struct clocks *clocks, bool paused)
{
	VALUES_FOREACH (const struct perf_events, events, clocks->events) {
		ARRAY_FOREACH (const int, fd, events->clock_fds)
			ioctl(*fd, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	}
}

static void add_change(struct clocks *clocks, const struct perf_event_header *header)
{
	const struct mmap2_record *mapped = (const void *)header;
	struct mapping_change change = { .kind = MAPPING_CHANGES_LOST };

	if (header->type == PERF_RECORD_MMAP2)
		change = (struct mapping_change){ .kind = MAPPING_ADDED,
						  .pid = mapped->pid,
						  .start = mapped->start,
						  .end = mapped->start + mapped->size,
						  .offset = mapped->offset,
						  .inode = mapped->inode,
						  .device_major = mapped->major,
						  .device_minor = mapped->minor,
						  .path = g_strdup(mapped->path) };
	else if (header->type == PERF_RECORD_COMM && (header->misc & PERF_RECORD_MISC_COMM_EXEC))
		change =
			(struct mapping_change){ .kind = MAPPINGS_REPLACED,
						 .pid = ((const struct comm_record *)header)->pid };
	else if (header->type != PERF_RECORD_LOST)
		return;
	memcpy(&change.time, (const char *)header + header->size - sizeof(change.time),
	       sizeof(change.time));
	g_array_append_val(clocks->changes, change);
}

static void read_buffer(struct clocks *clocks, struct perf_event_mmap_page *control)
{
	const uint8_t *data = (const uint8_t *)control + getpagesize();
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = control->data_tail; tail < head;) {
		size_t offset = tail % BUFFER_BYTES;
		size_t size = ((const struct perf_event_header *)(data + offset))->size;
		size_t before_wrap = MIN(size, BUFFER_BYTES - offset);
		g_autofree uint8_t *record = g_malloc(size);

		memcpy(record, data + offset, before_wrap);
		memcpy(record + before_wrap, data, size - before_wrap);
		add_change(clocks, (const void *)record);
		tail += size;
	}
	__atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

static void read_buffers(struct clocks *clocks)
{
	g_array_remove_range(clocks->changes, 0, clocks->changes_given);
	clocks->changes_given = 0;
	clocks->read_at = now_ns();
	ARRAY_FOREACH (const struct cpu_buffer, buffer, clocks->buffers)
		read_buffer(clocks, buffer->control);
	g_array_sort(clocks->changes, compare_leading_key);
}

const struct mapping_change *clocks_next_change(struct clocks *clocks, uint64_t time)
{
	if (time > clocks->read_at)
		read_buffers(clocks);
	if (clocks->changes_given == clocks->changes->len)
		return NULL;
	const struct mapping_change *change =
		&g_array_index(clocks->changes, struct mapping_change, clocks->changes_given);

	if (change->time > time)
		return NULL;
	clocks->changes_given++;
	return change;
}

static uint64_t resolution_ns(clockid_t clock)
{
	struct timespec resolution;

	return clock_getres(clock, &resolution)
		       ? UINT64_MAX
		       : resolution.tv_sec * NS_PER_SEC + resolution.tv_nsec;
}

/* The coarse clock moves with the tick, which is an hrtimer only where those are precise. */
bool clocks_tick_suffices(uint64_t period_ns)
{
	g_autofree char *tickless = NULL;

	g_file_get_contents(TICKLESS_CPUS, &tickless, NULL, NULL);
	return resolution_ns(CLOCK_MONOTONIC) == 1 &&
	       resolution_ns(CLOCK_MONOTONIC_COARSE) <= period_ns &&
	       !(tickless && g_ascii_isdigit(*tickless));
}
