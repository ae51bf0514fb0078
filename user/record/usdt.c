#include "user/record/usdt.h"

#include <inttypes.h>
#include <tracer.skel.h>
#include <usdt.skel.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/events/events.h"
#include "user/record/named_events.h"

#define MAX_DETACHING_THREADS 16

struct usdt_probes {
	GHashTable *modules; /* those that were looked at */
	struct usdt_bpf *bpf;
	GPtrArray *links;
};

static struct error *load(const struct process *process, struct usdt_bpf **out)
{
	const struct tracer_bpf *tracer = tracer_skeleton(process->recording->tracer);
	struct usdt_bpf *bpf = usdt_bpf__open();

	if (!bpf)
		return error_errno(errno, "opening the BPF program");
	bpf->rodata->ring_limit = tracer->rodata->ring_limit;
	bpf->rodata->space = process->space;
	int failure = bpf_map__reuse_fd(bpf->maps.ring, bpf_map__fd(tracer->maps.ring))
			      ?: bpf_map__reuse_fd(bpf->maps.threads, bpf_map__fd(tracer->maps.threads))
			      ?: usdt_bpf__load(bpf);

	if (failure) {
		usdt_bpf__destroy(bpf);
		return error_errno(-failure, "loading the BPF program");
	}
	*out = bpf;
	return NULL;
}

static struct error *keep_link(struct usdt_probes *probes, struct bpf_link *link)
{
	/* A process that has ended is no error. */
	if (!link)
		return errno == ESRCH ? NULL : error_errno(errno, "attaching");
	g_ptr_array_add(probes->links, link);
	return NULL;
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
	if (!probes->bpf)
		TRY(load(process, &probes->bpf));
	for (unsigned i = 0; i < MAX_USDT_ARGUMENTS; i++)
		strings |= (event->formats[i] == 's') << i;
	LIBBPF_OPTS(bpf_usdt_opts, options, .usdt_cookie = USDT_COOKIE(event->id, strings));
	struct bpf_link *link =
		bpf_program__attach_usdt(probes->bpf->progs.on_usdt, process->pid, path,
					 first->provider, first->name, &options);

	if (link || errno == ESRCH)
		return keep_link(probes, link);
	ARRAY_FOREACH (const struct usdt_note, note, event->notes) {
		LIBBPF_OPTS(bpf_uprobe_opts, bare, .bpf_cookie = options.usdt_cookie,
			    .ref_ctr_offset = note->semaphore
						      ? binary_file_offset(binary, note->semaphore)
						      : 0);

		TRY(keep_link(probes, bpf_program__attach_uprobe_opts(
					      probes->bpf->progs.on_bare_usdt, process->pid, path,
					      binary_file_offset(binary, note->address), &bare)));
	}
	tally_note(process->recording->tally, "libbpf cannot read the arguments of %s (%s)",
		   event->name, first->arguments);
	return NULL;
}

void usdt_catch_up(struct process *process)
{
	struct recording *recording = process->recording;

	if (!recording->plan->events || !process->session)
		return;
	if (!process->usdt) {
		process->usdt = g_new0(struct usdt_probes, 1);
		process->usdt->modules = table_new(NULL);
		process->usdt->links = g_ptr_array_new();
	}
	ARRAY_FOREACH (const struct mapping, mapping, memory_map_mappings(process->map)) {
		if (!mapping->module || !mapping->module->binary ||
		    !g_hash_table_add(process->usdt->modules, mapping->module))
			continue;
		const struct binary *binary = mapping->module->binary;
		const GPtrArray *events = events_find_usdt(recording->plan->events, binary);

		POINTERS_FOREACH (const struct usdt_event, event, events) {
			/* A breakpoint in the copy would end the process. */
			AUTO(error)
			struct error *err = mapping->module == process->copied_module
						    ? error_new("%s copies its code to large pages",
								binary->name)
						    : attach(process, binary, event);

			if (err)
				tally_note(recording->tally, "%s is not recorded: %s", event->name,
					   error_text(err));
		}
	}
}

/* Each probe takes tens of milliseconds to remove, and longer while a thread is held. */
static void destroy(void *pointer, G_GNUC_UNUSED void *context)
{
	struct usdt_probes *probes = pointer;

	POINTERS_FOREACH (struct bpf_link, link, probes->links)
		bpf_link__destroy(link);
	usdt_bpf__destroy(probes->bpf);
	g_ptr_array_unref(probes->links);
	g_hash_table_unref(probes->modules);
	g_free(probes);
}

void usdt_detach(struct process *process)
{
	struct recording *recording = process->recording;
	struct usdt_probes *probes = TAKE(process->usdt);

	if (!probes)
		return;
	if (probes->bpf && probes->bpf->bss->lost_events)
		tally_note(recording->tally,
			   "%" PRIu64
			   " USDT events of process %d were lost because the buffer was full",
			   (uint64_t)probes->bpf->bss->lost_events, process->pid);
	if (!recording->usdt_detachers)
		recording->usdt_detachers =
			g_thread_pool_new(destroy, NULL, MAX_DETACHING_THREADS, FALSE, NULL);
	g_thread_pool_push(recording->usdt_detachers, probes, NULL);
}

void usdt_finish(struct recording *recording)
{
	if (recording->usdt_detachers)
		g_thread_pool_free(TAKE(recording->usdt_detachers), FALSE, TRUE);
}

void usdt_hit(struct thread *thread, const struct ring_usdt *record)
{
	const struct recording *recording = thread->process->recording;
	const struct usdt_event *event = events_usdt(recording->plan->events, record->event);
	struct value_sample samples[MAX_USDT_ARGUMENTS];

	/* A probe that an exec left behind */
	if (record->space != thread->process->space || !event || recording->options->nop)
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
