#include "user/record/usdt/usdt.h"

#include <inttypes.h>
#include <tracer.skel.h>
#include <usdt.skel.h>

#include "user/base/files.h"
#include "user/events/events.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/named_events.h"
#include "user/record/collect/trace_sink.h"
#include "user/record/kernel/closer.h"

#define NOP5_BYTES 5

/* libbpf does not lock an object's USDT table, so nothing is attached once a removal has begun. */
struct usdt_object {
	struct usdt_bpf *bpf;
	GMutex removing;
};

struct usdt_link {
	struct bpf_link *link;
	struct usdt_object *object; /* holds a reference */
	const struct usdt_event *event;
};

/* The USDT probes of one process. */
struct usdt_probes {
	const struct process *process;
	GHashTable *modules; /* those that were looked at */
	GPtrArray *objects;
	struct usdt_object *open; /* the one to attach to, or NULL */
	GPtrArray *links;
};

struct usdt_count {
	uint32_t hits;
	bool muted;
};

struct usdt_source {
	struct source source;
	GArray *counts; /* struct usdt_count, by event id */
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

/* It takes tens of milliseconds, and longer while a thread waits in BPF. */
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

static struct error *open_object(struct source *source, struct usdt_probes *probes, uint32_t space)
{
	struct usdt_bpf *bpf = usdt_bpf__open();

	if (!bpf)
		return error_errno(errno, "opening the BPF program");
	bpf->rodata->ring_limit = source->bpf->rodata->ring_limit;
	bpf->rodata->space = space;
	int failure = share_maps(bpf, source->bpf) ?: usdt_bpf__load(bpf);

	if (failure) {
		usdt_bpf__destroy(bpf);
		return error_errno(-failure, "loading the BPF program");
	}
	struct usdt_object *object = probes->open = g_atomic_rc_box_new0(struct usdt_object);

	object->bpf = bpf;
	g_mutex_init(&object->removing);
	g_ptr_array_add(probes->objects, object);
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

static struct error *attach(struct source *source, const struct process *process,
			    const struct binary *binary, const struct usdt_event *event)
{
	struct usdt_probes *probes = g_hash_table_lookup(source->processes, KEY(process->pid));
	const struct usdt_note *first = &g_array_index(event->notes, struct usdt_note, 0);
	g_autofree char *path = descriptor_path(binary->fd);
	unsigned strings = 0;

	if (!binary->arch->abi->has_usdt)
		return error_new("libbpf does not support USDT probes on this CPU");
	if (would_be_rewritten(binary, event, 0))
		return error_hint(
			error_new(
				"this kernel turns its five-byte NOP into a call, which can crash the process"),
			"build it with a one-byte NOP, as sys/sdt.h does");
	if (!probes->open)
		TRY(open_object(source, probes, process->space));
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
	outcome_note(source->outcome, "libbpf cannot read the arguments of %s (%s)", event->name,
		     first->arguments);
	return NULL;
}

static struct usdt_count *count_of(struct source *source, unsigned id)
{
	return ARRAY_SLOT(struct usdt_count, ((struct usdt_source *)source)->counts, id);
}

static bool is_attached(const struct usdt_probes *probes, const struct usdt_event *event)
{
	POINTERS_FOREACH (const struct usdt_link, link, probes->links) {
		if (link->event == event)
			return true;
	}
	return false;
}

/* Attaches to the module's events that are not muted, or to `only` that one. */
static void attach_chosen(struct source *source, const struct usdt_probes *probes,
			  const struct module *module, const struct usdt_event *only)
{
	if (!module || !module->binary)
		return;
	const GPtrArray *events = events_find_usdt(source->plan->events, module->binary);

	POINTERS_FOREACH (const struct usdt_event, event, events) {
		if (count_of(source, event->id)->muted ||
		    (only && (event != only || is_attached(probes, event))))
			continue;
		/* A breakpoint in the copy would end the process. */
		AUTO(error)
		struct error *err =
			module == probes->process->copied_module
				? error_new("%s copies its code to large pages",
					    module->binary->name)
				: attach(source, probes->process, module->binary, event);

		if (err)
			outcome_note(source->outcome, "%s is not recorded: %s", event->name,
				     error_text(err));
	}
}

/* Attaches to the chosen probes in newly mapped files. They do not count as the plan's probes. */
static unsigned place(struct source *source, struct process *process, G_GNUC_UNUSED unsigned limit)
{
	struct usdt_probes *probes = g_hash_table_lookup(source->processes, KEY(process->pid));

	if (!source->plan->events)
		return 0;
	if (!probes) {
		probes = g_new0(struct usdt_probes, 1);
		probes->process = process;
		probes->modules = table_new(NULL);
		probes->objects = g_ptr_array_new_with_free_func(object_release);
		probes->links = g_ptr_array_new_with_free_func(link_free);
		g_hash_table_insert(source->processes, KEY(process->pid), probes);
	}
	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code)) {
		if (mapping->module && g_hash_table_add(probes->modules, mapping->module))
			attach_chosen(source, probes, mapping->module, NULL);
	}
	return 0;
}

static void remove_all(struct source *source, struct process *process, G_GNUC_UNUSED bool is_final)
{
	struct usdt_probes *probes = g_hash_table_lookup(source->processes, KEY(process->pid));
	uint64_t lost = 0;

	if (!probes)
		return;
	POINTERS_FOREACH (const struct usdt_object, object, probes->objects)
		lost += object->bpf->bss->lost_events;
	if (lost)
		outcome_note(source->outcome,
			     "%" PRIu64
			     " USDT events of process %d were lost because the buffer was full",
			     lost, process->pid);
	g_ptr_array_unref(probes->objects);
	g_hash_table_unref(probes->modules);
	release_later((GDestroyNotify)g_ptr_array_unref, probes->links);
	g_hash_table_remove(source->processes, KEY(process->pid));
}

static void remove_event(struct usdt_probes *probes, const struct usdt_event *event)
{
	GPtrArray *removed = g_ptr_array_new_with_free_func(link_free);

	for (unsigned i = probes->links->len; i-- > 0;) {
		if (((const struct usdt_link *)probes->links->pdata[i])->event == event)
			g_ptr_array_add(removed, g_ptr_array_steal_index(probes->links, i));
	}
	probes->open = NULL;
	release_later((GDestroyNotify)g_ptr_array_unref, removed);
}

static void mute(struct source *source, GArray *loads, G_GNUC_UNUSED bool in_windows)
{
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source)
			continue;
		const struct usdt_event *event = events_usdt(source->plan->events, load->id);

		count_of(source, load->id)->muted = true;
		outcome_note(source->outcome,
			     "the governor muted the event %s; --max-overhead=off would keep it",
			     event->name);
		VALUES_FOREACH (struct usdt_probes, probes, source->processes)
			remove_event(probes, event);
	}
}

static void restore(struct source *source, GArray *loads, G_GNUC_UNUSED bool in_windows)
{
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (load->source != source)
			continue;
		count_of(source, load->id)->muted = false;
		VALUES_FOREACH (struct usdt_probes, probes, source->processes) {
			ARRAY_FOREACH (const struct mapping, mapping,
				       process_code_mappings(probes->process->code))
				attach_chosen(source, probes, mapping->module,
					      events_usdt(source->plan->events, load->id));
		}
	}
}

static void list_unwatched(struct source *source, G_GNUC_UNUSED GHashTable *functions,
			   GHashTable *events)
{
	for (unsigned id = 0; id < ((struct usdt_source *)source)->counts->len; id++) {
		if (count_of(source, id)->muted)
			g_hash_table_add(events,
					 (void *)events_usdt(source->plan->events, id)->name);
	}
}

/* These links are too slow to remove for windows, so they have no group. */
static void count_hits(struct source *source, GArray *loads, bool restarts)
{
	for (unsigned id = ((struct usdt_source *)source)->counts->len; id-- > 0;) {
		struct usdt_count *count = count_of(source, id);

		if (count->hits)
			g_array_append_vals(
				loads,
				&(struct probe_load){
					source, id, count->hits,
					count->hits * source->costs->emulated_ns, RANK_NAMED,
					.name = events_usdt(source->plan->events, id)->name,
					.is_muted = count->muted },
				1);
		if (restarts)
			count->hits = 0;
	}
}

static void handle(struct source *source, struct thread *thread, const struct ring_head *head)
{
	const struct ring_usdt *record = (const void *)head;
	const struct usdt_event *event =
		head->kind == RING_USDT ? events_usdt(source->plan->events, record->event) : NULL;
	struct value_sample samples[MAX_USDT_ARGUMENTS];

	/* A hit with another space comes from a probe that an exec left behind. */
	if (!event || record->space != thread->process->space)
		return;
	count_of(source, event->id)->hits++;
	if (thread->sink->nop)
		return;
	hit_values_begin(thread, NULL, record->head.time);
	for (unsigned i = 0; i < MAX_USDT_ARGUMENTS; i++) {
		samples[i] = (struct value_sample){ .available = record->available >> i & 1,
						    .word = record->arguments[i] };
		if (event->formats[i] == 's')
			samples[i] = hit_values_sample(
				thread,
				(struct value_read){ .number = i, .follow = FOLLOW_C_STRING });
	}
	g_autofree char *arguments = usdt_event_format(event, samples);

	hit_values_end(thread);
	named_event_write(thread, record->head.time,
			  &(struct named_event){ .name = event->name, .arguments = arguments });
}

static struct error *open_source(struct source *source)
{
	((struct usdt_source *)source)->counts = ARRAY_NEW(struct usdt_count);
	return NULL;
}

static void close_source(struct source *source)
{
	g_array_unref(((struct usdt_source *)source)->counts);
}

const struct source_ops usdt_source_ops = {
	.size = sizeof(struct usdt_source),
	.open = open_source,
	.close = close_source,
	.place = place,
	.remove = remove_all,
	.handle = handle,
	.count_hits = count_hits,
	.mute = mute,
	.restore = restore,
	.list_unwatched = list_unwatched,
};
