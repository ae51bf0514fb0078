#include "user/record/kernel/tracer.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/record/kernel/btf_excerpt.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"

/* Holds the stack dumps and the task records that must fit beside a full buffer. */
#define RING_HEADROOM (1 << 20)
#define MIN_DESCRIPTORS 40
#define STOP_DRAINING (-EINTR)

struct tracer {
	struct kernel_features features;
	struct tracer_bpf *bpf;
	int btf_fd;		    /* the kernel's types, as far as the programs need them */
	struct bpf_program *on_hit; /* with or without the stack and the readings */
	struct single_probes singles;
	struct waits *waits;
	struct ring_buffer *ring;
	struct probe_spec *probes;
	size_t probes_size;
	GArray *tracepoints; /* int: descriptors */
	int signal_link;     /* or -1 */
	record_handler *handle;
	void *context;
	uint64_t drain_until;
	uint64_t drained_until;
	uint64_t armed_until;
	const unsigned long *consumed; /* the ring's positions */
	const unsigned long *produced;
};

G_GNUC_PRINTF(2, 0)
static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_WARN ? vfprintf(stderr, format, arguments) : 0;
}

/* The verifier gives up after a million instructions, and older kernels go through more. */
static void print_verifier_effort(const struct tracer_bpf *bpf)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->obj)
	{
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) == 0)
			fprintf(stderr, "%s: %u instructions verified\n",
				bpf_program__name(program), info.verified_insns);
	}
}

static int deliver(void *context, void *data, G_GNUC_UNUSED size_t size)
{
	struct tracer *tracer = context;
	const struct ring_head *record = data;

	tracer->handle(tracer->context, record);
	return record->time > tracer->drain_until ? STOP_DRAINING : 0;
}

/* With an empty BTF in place of the kernel's, only the relocations that a program reaches fail. */
static bool write_empty_btf(int fd)
{
	struct btf *btf = btf__new_empty();
	uint32_t size = 0;
	const void *bytes = btf ? btf__raw_data(btf, &size) : NULL;
	bool written = bytes && write(fd, bytes, size) == (ssize_t)size;

	btf__free(btf);
	return written;
}

/* libbpf reads the file for its relocations only when it loads the object. */
static struct tracer_bpf *open_object(int btf_fd)
{
	g_autofree char *path = descriptor_path(btf_fd);
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path);

	return btf_fd < 0 ? NULL : tracer_bpf__open_opts(&options);
}

struct tracer_bpf *tracer_open_copy(const struct tracer *tracer, int *btf_fd)
{
	*btf_fd = fcntl(tracer->btf_fd, F_DUPFD_CLOEXEC, 0);
	return open_object(*btf_fd);
}

static void do_without_btf(struct tracer_bpf *bpf)
{
	struct bpf_program *program;

	bpf->bss->tracer_pid = getpid();
	bpf_program__set_autoload(bpf->progs.report_thread, true);
	bpf_program__set_autoload(bpf->progs.stack_dump_runner, false);
	bpf_program__set_autoload(bpf->progs.on_plain_switch,
				  bpf_program__autoload(bpf->progs.on_switch));
	bpf_object__for_each_program(program, bpf->obj)
	{
		if (bpf_program__type(program) == BPF_PROG_TYPE_TRACING)
			bpf_program__set_autoload(program, false);
	}
}

/* The maps for taking stacks need several megabytes. */
static void leave_out_unused_maps(struct tracer_bpf *bpf)
{
	struct bpf_map *for_stacks[] = { bpf->maps.stack_ends,	   bpf->maps.cpu_scratch,
					 bpf->maps.call_scratch,   bpf->maps.v8_layouts,
					 bpf->maps.v8_known,	   bpf->maps.v8_ring,
					 bpf->maps.python_layouts, bpf->maps.python_threads,
					 bpf->maps.python_known,   bpf->maps.python_ring,
					 bpf->maps.loops,	   bpf->maps.go_layouts };
	bool takes_stacks = bpf->rodata->watches_turns ||
			    bpf_program__autoload(bpf->progs.on_clock) ||
			    bpf_program__autoload(bpf->progs.on_probe_with_stack);
	bool reads_pmu = bpf_program__autoload(bpf->progs.before_probe);

	for (size_t i = 0; i < G_N_ELEMENTS(for_stacks); i++)
		bpf_map__set_autocreate(for_stacks[i], takes_stacks);
	/* The kernel sets up a hash map's buckets at once, which takes a millisecond. */
	if (bpf->rodata->has_btf)
		bpf_map__set_max_entries(bpf->maps.stack_gaps, 1);
	if (!bpf->rodata->reads_values)
		bpf_map__set_max_entries(bpf->maps.value_sets, 1);
	bpf_map__set_autocreate(bpf->maps.cpu_landmark, bpf->rodata->counter_kinds);
	bpf_map__set_autocreate(bpf->maps.pmu_events, reads_pmu);
	bpf_map__set_autocreate(bpf->maps.pmu_threads, reads_pmu);
	bpf_map__set_autocreate(bpf->maps.watched_variables, bpf->rodata->watched_variable_count);
}

static void *map_ring_page(const struct tracer_bpf *bpf, int number)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, bpf_map__fd(bpf->maps.ring),
			  (off_t)number * getpagesize());

	return page == MAP_FAILED ? NULL : page;
}

static struct error *load(struct tracer *tracer, const struct tracer_options *options)
{
	const struct kernel_features *features = &tracer->features;

	tracer->btf_fd = memfd_create("btf", MFD_CLOEXEC);
	struct tracer_bpf *bpf = tracer->bpf = open_object(tracer->btf_fd);
	uint64_t ring_bytes =
		MAX(UINT64_C(1) << g_bit_storage(options->buffer_bytes - 1), 2 * RING_HEADROOM);

	if (!bpf || !(features->btf ? btf_excerpt_write(tracer->btf_fd, KERNEL_BTF,
							bpf_object__btf(bpf->obj))
				    : write_empty_btf(tracer->btf_fd)))
		return bpf_load_error(errno);
	bpf->rodata->ring_limit = MIN(options->buffer_bytes, ring_bytes - RING_HEADROOM);
	bpf->rodata->has_keeper = options->has_keeper;
	bpf->rodata->has_stubs = options->wants_stubs && features->uprobe_multi && features->btf;
	bpf->rodata->sends_switches = options->sched_events;
	if (options->waits &&
	    (bpf_map__reuse_fd(bpf->maps.wait_board, options->waits->board_fd) ||
	     bpf_map__reuse_fd(bpf->maps.wait_reports, options->waits->reports_fd)))
		return bpf_load_error(errno);
	bpf_map__set_max_entries(bpf->maps.ring, ring_bytes);
	bpf_map__set_max_entries(bpf->maps.probes, options->probe_capacity);
	bpf_program__set_autoload(bpf->progs.on_return, options->uretprobes);
	bpf_program__set_autoload(bpf->progs.on_switch,
				  options->sched_events || options->has_keeper);
	bpf_program__set_autoload(bpf->progs.on_signal, options->has_keeper);
	bpf->rodata->has_btf = features->btf;
	bpf->rodata->task_id_offset = features->task_id_offset;
	if (options->configure)
		options->configure(options->context, bpf);
	tracer->on_hit = bpf_program__autoload(bpf->progs.on_probe_with_stack)
				 ? bpf->progs.on_probe_with_stack
			 : bpf_program__autoload(bpf->progs.on_probe_with_readings)
				 ? bpf->progs.on_probe_with_readings
				 : bpf->progs.on_probe;
	bpf_program__set_autoload(tracer->on_hit, true);
	if (features->uprobe_multi) {
		uprobes_prepare_multi(tracer->on_hit);
		uprobes_prepare_multi(bpf->progs.on_return);
		uprobes_prepare_multi(bpf->progs.before_probe);
	}
	leave_out_unused_maps(bpf);
	if (!features->btf)
		do_without_btf(bpf);
	if (tracer_bpf__load(bpf))
		return bpf_load_error(errno);
	if (options->verbose)
		print_verifier_effort(bpf);
	size_t size = options->probe_capacity * sizeof(struct probe_spec);
	void *probes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(bpf->maps.probes), 0);

	if (probes == MAP_FAILED)
		return bpf_load_error(errno);
	tracer->probes = probes;
	tracer->probes_size = size;
	tracer->ring = ring_buffer__new(bpf_map__fd(bpf->maps.ring), deliver, tracer, NULL);
	tracer->consumed = map_ring_page(bpf, 0);
	tracer->produced = map_ring_page(bpf, 1);
	return tracer->ring && tracer->consumed && tracer->produced ? NULL : bpf_load_error(errno);
}

struct error *tracer_attach(struct tracer *tracer, const struct bpf_program *program)
{
	bool is_raw = bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT;
	const char *name = strchr(bpf_program__section_name(program), '/') + 1;
	int fd = bpf_raw_tracepoint_open(is_raw ? name : NULL, bpf_program__fd(program));

	if (fd < 0)
		return bpf_load_error(errno);
	if (program == tracer->bpf->progs.on_signal)
		tracer->signal_link = fd;
	else
		g_array_append_val(tracer->tracepoints, fd);
	return NULL;
}

static struct error *attach_tracepoints(struct tracer *tracer)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, tracer->bpf->obj)
	{
		bool is_tracepoint = bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT ||
				     bpf_program__expected_attach_type(program) == BPF_TRACE_RAW_TP;

		if (is_tracepoint && strchr(bpf_program__section_name(program), '/') &&
		    bpf_program__autoload(program) && bpf_program__autoattach(program))
			TRY(tracer_attach(tracer, program));
	}
	return NULL;
}

struct error *tracer_new(const struct tracer_options *options, struct tracer **out)
{
	AUTO(tracer) struct tracer *tracer = g_new0(struct tracer, 1);

	tracer->tracepoints = ARRAY_NEW(int);
	tracer->waits = options->waits;
	tracer->signal_link = tracer->btf_fd = -1;
	libbpf_set_print(options->verbose ? print_libbpf : NULL);
	TRY(privileges_check());
	/* libbpf would mistake a lack of descriptors for a lack of kernel features. */
	if (sysconf(_SC_OPEN_MAX) < MIN_DESCRIPTORS)
		return bpf_load_error(EMFILE);
	TRY(features_detect(&tracer->features));
	TRY(load(tracer, options));
	tracer->singles.limit = MIN(file_limit_share(), MAX_SINGLE_PROBES);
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
	if (tracer->signal_link >= 0)
		close_later(tracer->signal_link);
	ring_buffer__free(tracer->ring);
	if (tracer->consumed)
		munmap((void *)tracer->consumed, getpagesize());
	if (tracer->produced)
		munmap((void *)tracer->produced, getpagesize());
	if (tracer->probes)
		munmap(tracer->probes, tracer->probes_size);
	tracer_bpf__destroy(tracer->bpf);
	fd_cleanup(&tracer->btf_fd);
	close_wait();
	g_free(tracer);
}

struct tracer_bpf *tracer_skeleton(const struct tracer *tracer)
{
	return tracer->bpf;
}

const struct kernel_features *tracer_features(const struct tracer *tracer)
{
	return &tracer->features;
}

const struct single_probes *tracer_single_probes(const struct tracer *tracer)
{
	return tracer->features.uprobe_multi ? NULL : &tracer->singles;
}

int tracer_take_signal_link(struct tracer *tracer)
{
	return take_fd(&tracer->signal_link);
}

uint64_t tracer_arm(struct tracer *tracer)
{
	waits_set_closed(tracer->waits, false);
	tracer->bpf->bss->armed = true;
	tracer->armed_until = UINT64_MAX;
	return now_ns();
}

void tracer_disarm(struct tracer *tracer)
{
	tracer->armed_until = now_ns();
	tracer->bpf->bss->armed = false;
	waits_set_closed(tracer->waits, true);
}

bool tracer_drain(struct tracer *tracer, record_handler *handle, void *context)
{
	tracer->handle = handle;
	tracer->context = context;
	tracer->drain_until = now_ns();
	unsigned long produced = __atomic_load_n(tracer->produced, __ATOMIC_ACQUIRE);
	bool has_more = ring_buffer__consume(tracer->ring) == STOP_DRAINING;

	/* A record that is still being written holds up those behind it. */
	if ((long)(*tracer->consumed - produced) >= 0)
		tracer->drained_until = tracer->drain_until;
	return has_more;
}

bool tracer_spin(const struct tracer *tracer, uint64_t until)
{
	while (__atomic_load_n(tracer->produced, __ATOMIC_ACQUIRE) == *tracer->consumed) {
		if (now_ns() >= until)
			return false;
	}
	return true;
}

uint64_t tracer_drained_until(const struct tracer *tracer)
{
	return tracer->drained_until;
}

uint64_t tracer_armed_until(const struct tracer *tracer)
{
	return tracer->armed_until;
}

void probe_spec_update(struct probe_spec *row, struct probe_spec spec, bool keeps_flags)
{
	uint16_t flags = spec.flags | (keeps_flags ? row->flags : 0);

	/* The operands go before the flags that refer to them. */
	spec.flags = row->flags & flags;
	memcpy(row, &spec, offsetof(struct probe_spec, hits));
	__atomic_store_n(&row->flags, flags, __ATOMIC_RELEASE);
}

void tracer_publish(struct tracer *tracer, uint32_t probe, struct probe_spec spec, bool keeps_flags)
{
	probe_spec_update(&tracer->probes[probe], spec, keeps_flags);
}

uint32_t tracer_hit_count(const struct tracer *tracer, uint32_t probe)
{
	return __atomic_load_n(&tracer->probes[probe].hits, __ATOMIC_RELAXED);
}

static void warn_waiters(struct tracer *tracer, const struct link_request *request, bool is_linking)
{
	for (unsigned i = 0; !tracer->features.lockless_uprobes && i < request->count; i++)
		waits_set_being_linked(tracer->waits, COOKIE_PROBE(request->cookies[i]),
				       is_linking);
}

static int link_program(const struct tracer *tracer, const struct bpf_program *program,
			const struct link_request *request)
{
	return (tracer->features.uprobe_multi ? uprobes_link_many : uprobes_link_one)(program,
										      request);
}

/* The kernel runs a probe's latest link first. Returns `fd`, or closes it and fails. */
static int link_ahead_of(const struct tracer *tracer, int fd, const struct link_request *request)
{
	int ahead = link_program(tracer, tracer->bpf->progs.before_probe, request);

	if (ahead < 0) {
		close_later(fd);
		return ahead;
	}
	close_together(fd, ahead);
	return fd;
}

int tracer_link(struct tracer *tracer, const struct link_request *request)
{
	const struct bpf_program *program =
		request->uretprobes ? tracer->bpf->progs.on_return : tracer->on_hit;

	warn_waiters(tracer, request, true);
	int fd = link_program(tracer, program, request);

	if (fd >= 0 && bpf_program__autoload(tracer->bpf->progs.before_probe))
		fd = link_ahead_of(tracer, fd, request);
	warn_waiters(tracer, request, false);
	waits_note_progress(tracer->waits);
	return fd;
}

void tracer_unsent_losses(struct tracer *tracer, record_handler *handle, void *context)
{
	int maps[] = { bpf_map__fd(tracer->bpf->maps.thread_slots),
		       bpf_map__fd(tracer->bpf->maps.other_threads) };
	struct thread_slot slot;
	uint32_t key;

	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
		for (const uint32_t *last = NULL; bpf_map_get_next_key(maps[i], last, &key) == 0;
		     last = &key) {
			if (bpf_map_lookup_elem(maps[i], &key, &slot) == 0 && slot.thread.loss.hits)
				handle(context, &slot.thread.loss.head);
		}
	}
}
