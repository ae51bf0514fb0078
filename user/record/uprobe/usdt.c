#include "user/record/uprobe/usdt.h"

#include <inttypes.h>
#include <tracer.skel.h>
#include <usdt.skel.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/events/events.h"
#include "user/record/collect/named_events.h"
#include "user/record/kernel/trials.h"

#define MAX_DETACHING_THREADS 16
#define NOP5_BYTES 5

/* libbpf's table of an object's probes has no lock, so none is attached once a removal has begun.
 */
struct usdt_object {
	struct usdt_bpf *bpf;
	GMutex removing;
};

struct usdt_link {
	struct bpf_link *link;
	struct usdt_object *object; /* holds a reference */
	const struct usdt_event *event;
};

struct usdt_probes {
	GHashTable *modules; /* those that were looked at */
	GPtrArray *objects;
	struct usdt_object *open; /* the one to attach to, or NULL */
	GPtrArray *links;
};

static void object_clear(void *pointer)
{
	struct usdt_object *object = pointer;

	usdt_bpf__destroy(object->bpf);
	g_mutex_clear(&object->removing);
}

static void object_release(void *object)
{
	g_atomic_rc_box_release_full(object, object_clear);
}

static void link_free(void *pointer)
{
	struct usdt_link *link = pointer;

	g_mutex_lock(&link->object->removing);
	bpf_link__destroy(link->link);
	g_mutex_unlock(&link->object->removing);
	object_release(link->object);
	g_free(link);
}

static int share_maps(const struct usdt_bpf *bpf, const struct tracer_bpf *tracer)
{
	struct bpf_map *shared[] = { bpf->maps.ring, bpf->maps.thread_slots,
				     bpf->maps.other_threads };
	int failure = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(shared) && !failure; i++)
		failure = bpf_map__reuse_fd(
			shared[i],
			bpf_object__find_map_fd_by_name(tracer->obj, bpf_map__name(shared[i])));
	return failure;
}

static struct error *open_object(const struct process *process)
{
	const struct tracer_bpf *tracer = tracer_skeleton(process->recording->tracer);
	struct usdt_bpf *bpf = usdt_bpf__open();

	if (!bpf)
		return error_errno(errno, "opening the BPF program");
	bpf->rodata->ring_limit = tracer->rodata->ring_limit;
	bpf->rodata->space = process->space;
	int failure = share_maps(bpf, tracer) ?: usdt_bpf__load(bpf);

	if (failure) {
		usdt_bpf__destroy(bpf);
		return error_errno(-failure, "loading the BPF program");
	}
	struct usdt_object *object = process->usdt->open = g_atomic_rc_box_new0(struct usdt_object);

	object->bpf = bpf;
	g_mutex_init(&object->removing);
	g_ptr_array_add(process->usdt->objects, object);
	return NULL;
}

static struct error *keep_link(struct usdt_probes *probes, const struct usdt_event *event,
			       struct bpf_link *link)
{
	int code = errno;

	/* A process that has ended is no error. */
	if (!link && code == ESRCH)
		return NULL;
	/* libbpf attaches through perf events, which ask for more than uprobe_multi does. */
	if (!link)
		return uprobes_check_one() ?: error_errno(code, "attaching");
	struct usdt_link kept = { link, g_atomic_rc_box_acquire(probes->open), event };

	g_ptr_array_add(probes->links, g_memdup2(&kept, sizeof(kept)));
	return NULL;
}

static bool is_nop5(const struct binary *binary, uint64_t address)
{
	const uint8_t *bytes = binary_bytes(binary, address, NOP5_BYTES);
	struct decoder *decoder = binary->arch->decoder_new();
	struct instruction instruction;
	bool decoded =
		bytes && binary->arch->decode(decoder, bytes, NOP5_BYTES, address, &instruction);

	binary->arch->decoder_free(decoder);
	return decoded && instruction.does_nothing && instruction.size == NOP5_BYTES;
}

/* Whether the kernel would rewrite what lies `distance` bytes after any of the event's places. */
static bool would_be_rewritten(const struct binary *binary, const struct usdt_event *event,
			       unsigned distance)
{
	ARRAY_FOREACH (const struct usdt_note, note, event->notes) {
		if (is_nop5(binary, note->address + distance))
			return kernel_rewrites_nop5();
	}
	return false;
}

/* From 1.7 on, libbpf may move a probe from a one-byte NOP to a longer one after it. */
static bool libbpf_may_move_probes(void)
{
	return libbpf_major_version() > 1 || libbpf_minor_version() >= 7;
}

static struct error *attach(struct process *process, const struct binary *binary,
			    const struct usdt_event *event)
{
	struct usdt_probes *probes = process->usdt;
	const struct usdt_note *first = &g_array_index(event->notes, struct usdt_note, 0);
	g_autofree char *path = descriptor_path(binary->fd);
	unsigned strings = 0;

	if (!abi_for_elf(binary->arch->elf_machine)->has_usdt)
		return error_new("libbpf does not support USDT probes on this CPU");
	if (would_be_rewritten(binary, event, 0))
		return error_hint(
			error_new(
				"this kernel turns its five-byte NOP into a call, which can crash the process"),
			"build it with a one-byte NOP, as sys/sdt.h does");
	if (!probes->open)
		TRY(open_object(process));
	for (unsigned i = 0; i < MAX_USDT_ARGUMENTS; i++)
		strings |= (event->formats[i] == 's') << i;
	LIBBPF_OPTS(bpf_usdt_opts, options, .usdt_cookie = USDT_COOKIE(event->id, strings));

	if (!libbpf_may_move_probes() || !would_be_rewritten(binary, event, 1)) {
		struct bpf_link *link =
			bpf_program__attach_usdt(probes->open->bpf->progs.on_usdt, process->pid,
						 path, first->provider, first->name, &options);

		if (link || errno == ESRCH)
			return keep_link(probes, event, link);
	}
	ARRAY_FOREACH (const struct usdt_note, note, event->notes) {
		LIBBPF_OPTS(bpf_uprobe_opts, bare, .bpf_cookie = options.usdt_cookie,
			    .ref_ctr_offset = note->semaphore
						      ? binary_file_offset(binary, note->semaphore)
						      : 0);

		TRY(keep_link(probes, event,
			      bpf_program__attach_uprobe_opts(
				      probes->open->bpf->progs.on_bare_usdt, process->pid, path,
				      binary_file_offset(binary, note->address), &bare)));
	}
	outcome_note(process->recording->outcome, "libbpf cannot read the arguments of %s (%s)",
		     event->name, first->arguments);
	return NULL;
}

static struct usdt_count *count_of(struct recording *recording, const struct usdt_event *event)
{
	if (!recording->usdt_counts)
		recording->usdt_counts = ARRAY_NEW(struct usdt_count);
	if (event->id >= recording->usdt_counts->len)
		g_array_set_size(recording->usdt_counts, event->id + 1);
	return &g_array_index(recording->usdt_counts, struct usdt_count, event->id);
}

void usdt_catch_up(struct process *process)
{
	struct recording *recording = process->recording;

	if (!recording->plan->events || !process->session)
		return;
	if (!process->usdt) {
		process->usdt = g_new0(struct usdt_probes, 1);
		process->usdt->modules = table_new(NULL);
		process->usdt->objects = g_ptr_array_new_with_free_func(object_release);
		process->usdt->links = g_ptr_array_new_with_free_func(link_free);
	}
	ARRAY_FOREACH (const struct mapping, mapping, memory_map_mappings(process->map)) {
		if (!mapping->module || !mapping->module->binary ||
		    !g_hash_table_add(process->usdt->modules, mapping->module))
			continue;
		const struct binary *binary = mapping->module->binary;
		const GPtrArray *events = events_find_usdt(recording->plan->events, binary);

		POINTERS_FOREACH (const struct usdt_event, event, events) {
			if (count_of(recording, event)->muted)
				continue;
			/* A breakpoint in the copy would end the process. */
			AUTO(error)
			struct error *err = mapping->module == process->copied_module
						    ? error_new("%s copies its code to large pages",
								binary->name)
						    : attach(process, binary, event);

			if (err)
				outcome_note(recording->outcome, "%s is not recorded: %s",
					     event->name, error_text(err));
		}
	}
}

static void remove_now(void *links, G_GNUC_UNUSED void *context)
{
	g_ptr_array_unref(links);
}

/* Each probe takes tens of milliseconds to remove, and longer while a thread is held. */
static void remove_later(struct recording *recording, GPtrArray *links)
{
	if (!recording->usdt_detachers)
		recording->usdt_detachers =
			g_thread_pool_new(remove_now, NULL, MAX_DETACHING_THREADS, FALSE, NULL);
	g_thread_pool_push(recording->usdt_detachers, links, NULL);
}

static void remove_event(struct process *process, const struct usdt_event *event)
{
	GPtrArray *links = process->usdt->links;
	GPtrArray *removed = g_ptr_array_new_with_free_func(link_free);

	for (unsigned i = links->len; i-- > 0;) {
		if (((const struct usdt_link *)links->pdata[i])->event == event)
			g_ptr_array_add(removed, g_ptr_array_steal_index(links, i));
	}
	process->usdt->open = NULL;
	remove_later(process->recording, removed);
}

void usdt_mute(struct recording *recording, const struct usdt_event *event)
{
	count_of(recording, event)->muted = true;
	outcome_note(recording->outcome,
		     "the governor muted the event %s; --max-overhead=off would keep it",
		     event->name);
	VALUES_FOREACH (struct process, process, recording->processes) {
		if (process->usdt)
			remove_event(process, event);
	}
}

void usdt_detach(struct process *process)
{
	g_autofree struct usdt_probes *probes = TAKE(process->usdt);
	uint64_t lost = 0;

	if (!probes)
		return;
	POINTERS_FOREACH (const struct usdt_object, object, probes->objects)
		lost += object->bpf->bss->lost_events;
	if (lost)
		outcome_note(process->recording->outcome,
			     "%" PRIu64
			     " USDT events of process %d were lost because the buffer was full",
			     lost, process->pid);
	g_ptr_array_unref(probes->objects);
	g_hash_table_unref(probes->modules);
	remove_later(process->recording, probes->links);
}

void usdt_finish(struct recording *recording)
{
	if (recording->usdt_detachers)
		g_thread_pool_free(TAKE(recording->usdt_detachers), FALSE, TRUE);
	g_clear_pointer(&recording->usdt_counts, g_array_unref);
}

void usdt_hit(struct thread *thread, const struct ring_usdt *record)
{
	struct recording *recording = thread->process->recording;
	const struct usdt_event *event = events_usdt(recording->plan->events, record->event);
	struct value_sample samples[MAX_USDT_ARGUMENTS];

	/* A probe that an exec left behind */
	if (record->space != thread->process->space || !event)
		return;
	count_of(recording, event)->recent_hits++;
	recording->cost.emulated_hits++;
	if (recording->options->nop)
		return;
	details_begin_hit(thread, NULL, record->head.time);
	for (unsigned i = 0; i < MAX_USDT_ARGUMENTS; i++) {
		samples[i] = (struct value_sample){ .available = record->available >> i & 1,
						    .word = record->arguments[i] };
		if (event->formats[i] == 's')
			samples[i] = details_sample(
				thread,
				(struct value_read){ .number = i, .follow = FOLLOW_C_STRING });
	}
	g_autofree char *arguments = usdt_event_format(event, samples);

	details_end_hit(thread);
	named_event_write(thread, record->head.time,
			  &(struct named_event){ .name = event->name, .arguments = arguments });
}
