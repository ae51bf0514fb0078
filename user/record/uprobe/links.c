#include "user/record/uprobe/links.h"

#include <errno.h>

#include "user/base/files.h"
#include "user/proc/proc.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"

/* A link is replaced whole when one of its probes is muted. */
#define MAX_LINK_PROBES 1000
/* Without muting, links are long: hundreds that close at once fight over the kernel's locks. */
#define MAX_LASTING_LINK_PROBES 32768
#define MIN_LINK_PROBES 16
/* A large program's entry probes are many and seldom removed, while its other probes often are. */
#define LARGE_PROGRAM_ENTRY_PROBES 1024
#define LARGE_PROGRAM_OTHER_PROBES 64
/* Fewer probes than this are removed within the RCU grace period that closing any link takes. */
#define MIN_LEFTOVER_PROBES 4096
#define MAX_SHORT_LINKS 1000
#define LINKS_PER_MERGE 64
#define ENOTSUPP 524
#define EXCLUDED G_MAXUINT

struct link {
	int fd;
	GPtrArray *probes;
	uint64_t muted_cost; /* not 0 if it is stale: it holds muted probes that are to go */
};

struct links {
	struct source *source;
	const struct single_probes *singles; /* NULL with uprobe_multi */
	int pid;
	int tid; /* the thread through which the kernel finds the process */
	uint32_t space;
	unsigned link_budget; /* how many links a module may have before they grow longer */
	GPtrArray *all;
	GHashTable *placed_counts; /* by module */
	GHashTable *absent;	   /* the set of muted probes that were left out, or taken out */
	uint16_t generation;	   /* of the latest link that may overlap an earlier one */
	unsigned refused;
};

static const struct probe *first_probe(const struct link *link)
{
	return link->probes->pdata[0];
}

static void link_free(void *pointer)
{
	struct link *link = pointer;

	if (link->fd >= 0)
		close_later(link->fd);
	g_ptr_array_unref(link->probes);
	g_free(link);
}

struct links *links_new(struct source *source, int pid, uint32_t space)
{
	struct links *links = g_new0(struct links, 1);

	links->source = source;
	links->singles = tracer_single_probes(source->tracer);
	links->pid = links->tid = pid;
	links->space = space;
	if (source->governor->muting == MUTING_ANYWHERE)
		links->link_budget = MIN(file_limit_share(), MAX_SHORT_LINKS);
	links->all = g_ptr_array_new_with_free_func(link_free);
	links->placed_counts = table_new(NULL);
	links->absent = table_new(NULL);
	/* This takes long, and waiting threads go on without an answer meanwhile. */
	if (links->singles && close_retired_count() > links->singles->limit)
		close_wait();
	return links;
}

static int is_not_excluded(G_GNUC_UNUSED void *module, void *count, G_GNUC_UNUSED void *context)
{
	return GPOINTER_TO_UINT(count) != EXCLUDED;
}

void links_remove_all(struct links *links)
{
	POINTERS_FOREACH (struct link, link, links->all) {
		/* Closing a single probe would hold up the placing of others. */
		if (links->singles)
			close_retire(take_fd(&link->fd));
	}
	g_ptr_array_set_size(links->all, 0);
	g_hash_table_remove_all(links->absent);
	g_hash_table_foreach_remove(links->placed_counts, is_not_excluded, NULL);
}

static void leave_if_many(struct links *links, struct leftovers *leftovers)
{
	unsigned probes = 0;

	POINTERS_FOREACH (const struct link, link, links->all)
		probes += link->probes->len;
	if (links->singles || probes < MIN_LEFTOVER_PROBES)
		return;
	leftovers_make_room(leftovers);
	POINTERS_FOREACH (struct link, link, links->all)
		leftovers_add(leftovers, take_fd(&link->fd), link->probes->len);
}

void links_free(struct links *links, struct leftovers *leftovers)
{
	if (!links)
		return;
	if (links->refused)
		outcome_note(
			links->source->outcome,
			"the kernel refused %u probes; the calls around them are marked as muted",
			links->refused);
	if (leftovers)
		leave_if_many(links, leftovers);
	links_remove_all(links);
	g_ptr_array_unref(links->all);
	g_hash_table_unref(links->placed_counts);
	g_hash_table_unref(links->absent);
	g_free(links);
}

static int create_link(struct links *links, struct probe **probes, unsigned count)
{
	const struct binary *binary = probes[0]->owner->module->binary;
	g_autofree char *path = descriptor_path(binary->fd);
	g_autofree uint64_t *offsets = g_new(uint64_t, count), *cookies = g_new(uint64_t, count);

	for (unsigned i = 0; i < count; i++) {
		offsets[i] = binary_file_offset(binary, probes[i]->address);
		cookies[i] = COOKIE(probes[i]->id, links->space, links->generation);
	}
	return tracer_link(links->source->tracer,
			   &(struct link_request){ links->tid, path, offsets, cookies, count,
						   probes[0]->roles & ROLE_URETPROBE });
}

static struct error *add_link(struct links *links, struct probe **probes, unsigned count)
{
	int fd = count ? create_link(links, probes, count) : -ESRCH;
	bool refused = fd == -ENOTSUPP || fd == -EOPNOTSUPP || fd == -ENOEXEC || fd == -EINVAL;

	if (fd == -ESRCH)
		return NULL;
	if (refused && count > 1) {
		TRY(add_link(links, probes, count / 2));
		return add_link(links, probes + count / 2, count - count / 2);
	}
	if (refused) {
		plan_mute(probes[0]);
		links->refused++;
		return NULL;
	}
	if (fd < 0)
		return error_hint(error_errno(-fd, "cannot probe %s in process %d",
					      probes[0]->owner->module->binary->name, links->pid),
				  fd == -EMFILE
					  ? "raise the limit on open files, or choose less with -D"
					  : "run bputrace doctor");
	struct link *link = g_new(struct link, 1);

	*link = (struct link){ fd, g_ptr_array_sized_new(count), 0 };
	for (unsigned i = 0; i < count; i++)
		g_ptr_array_add(link->probes, probes[i]);
	g_ptr_array_add(links->all, link);
	return NULL;
}

/*
 * Replaces links by one that lacks their muted probes. The old and the new fire together for a
 * moment, so no hit is missed, and the generation lets the collector drop the duplicates.
 */
static struct error *replace_links(struct links *links, struct link **old, unsigned count)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new();

	links->generation++;
	for (unsigned i = 0; i < count; i++) {
		POINTERS_FOREACH (struct probe, probe, old[i]->probes) {
			if (!probe->muted)
				g_ptr_array_add(kept, probe);
			else
				g_hash_table_add(links->absent, probe);
		}
	}
	struct error *err = add_link(links, (struct probe **)kept->pdata, kept->len);

	for (unsigned i = 0; i < count; i++)
		g_ptr_array_remove_fast(links->all, old[i]);
	return err;
}

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE((*(struct link *const *)a)->probes->len,
		       (*(struct link *const *)b)->probes->len);
}

/* Each wait adds a link, which is a descriptor. This merges the shortest that could hold `like`. */
static struct error *merge_short_links(struct links *links, const struct probe *like)
{
	struct link *shortest[LINKS_PER_MERGE];
	unsigned count = 0;

	g_ptr_array_sort(links->all, compare_lengths);
	POINTERS_FOREACH (struct link, link, links->all) {
		const struct probe *probe = first_probe(link);

		if (count < LINKS_PER_MERGE && probe->owner->module == like->owner->module &&
		    !((probe->roles ^ like->roles) & ROLE_URETPROBE))
			shortest[count++] = link;
	}
	return count > 1 ? replace_links(links, shortest, count) : NULL;
}

/* A link holds probes of one kind, and the kinds are placed in this order. */
static int kind_of(const struct probe *probe)
{
	if (probe->roles & ROLE_URETPROBE)
		return 0;
	if (probe->muted)
		return 3;
	/* These are often muted, and only a whole link can be taken out. */
	if (probe->roles == ROLE_SCHEDULER)
		return 4;
	return probe->owner->module->plan->has_all_entries && (probe->roles & ROLE_ENTRY) ? 2 : 1;
}

/* Later addresses first, so a running thread never meets a call site without its resume site. */
static int compare_for_placing(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;
	int kind = kind_of(a) - kind_of(b);

	return kind ? kind : COMPARE(b->address, a->address);
}

static unsigned placed_count(const struct links *links, const struct module *module)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(links->placed_counts, module));
}

bool links_have_unplaced(const struct links *links, const struct module *module)
{
	return placed_count(links, module) < module->plan->probes->len;
}

static unsigned link_length(const struct links *links, const struct probe *first)
{
	const struct module *module = first->owner->module;

	if (links->singles)
		return 1;
	if (links->source->governor->muting == MUTING_IN_LARGE_PROGRAMS &&
	    module->plan->has_all_entries)
		return first->roles & ROLE_ENTRY ? LARGE_PROGRAM_ENTRY_PROBES
						 : LARGE_PROGRAM_OTHER_PROBES;
	return links->link_budget ? CLAMP(module->plan->probes->len / links->link_budget,
					  MIN_LINK_PROBES, MAX_LINK_PROBES)
				  : MAX_LASTING_LINK_PROBES;
}

struct error *links_place(struct links *links, const struct process *process, struct module *module,
			  unsigned limit, GHashTable *lingering, GPtrArray *placed)
{
	g_autoptr(GPtrArray) batch = g_ptr_array_new();
	unsigned next = placed_count(links, module);

	for (; next < module->plan->probes->len && batch->len < limit; next++) {
		struct probe *probe = module->plan->probes->pdata[next];

		if (process_has_stub(process, probe))
			g_ptr_array_add(placed, probe);
		/* A forked child has inherited the breakpoint of a lingering probe. */
		else if (!probe->muted || g_hash_table_contains(lingering, probe))
			g_ptr_array_add(batch, probe);
		else
			g_hash_table_add(links->absent, probe);
	}
	g_hash_table_insert(links->placed_counts, module, GUINT_TO_POINTER(next));
	g_ptr_array_sort(batch, compare_for_placing);
	for (unsigned start = 0, end = 0; start < batch->len; start = end) {
		struct probe **probes = (struct probe **)batch->pdata;
		unsigned length = link_length(links, probes[start]);

		while (end < batch->len && end - start < length &&
		       kind_of(probes[end]) == kind_of(probes[start]))
			end++;
		unsigned links_before = links->all->len;
		bool lingers = probes[start]->muted;

		TRY(add_link(links, probes + start, end - start));
		/* Linking and unlinking a site makes the kernel clear an inherited breakpoint. */
		if (lingers)
			g_ptr_array_set_size(links->all, links_before);
		if (!links->singles && !links->link_budget && links->all->len > file_limit_share())
			TRY(merge_short_links(links, probes[start]));
	}
	g_ptr_array_extend(placed, batch, NULL, NULL);
	return NULL;
}

static int compare_for_restoring(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;

	return COMPARE(a->owner->module, b->owner->module)
		       ?: COMPARE(b->roles & ROLE_URETPROBE, a->roles & ROLE_URETPROBE)
				  ?: COMPARE(b->address, a->address);
}

struct error *links_add(struct links *links, GPtrArray *wanted)
{
	g_autoptr(GPtrArray) batch = g_ptr_array_new();

	POINTERS_FOREACH (struct probe, probe, wanted) {
		unsigned placed = placed_count(links, probe->owner->module);

		if (placed && placed != EXCLUDED)
			g_ptr_array_add(batch, probe);
	}
	g_ptr_array_sort(batch, compare_for_restoring);
	for (unsigned start = 0, end = 0; start < batch->len; start = end) {
		struct probe **probes = (struct probe **)batch->pdata;

		while (end < batch->len && end - start < (links->singles ? 1 : MAX_LINK_PROBES) &&
		       probes[end]->owner->module == probes[start]->owner->module &&
		       !((probes[end]->roles ^ probes[start]->roles) & ROLE_URETPROBE))
			end++;
		TRY(add_link(links, probes + start, end - start));
	}
	return NULL;
}

struct error *links_restore(struct links *links, GPtrArray *wanted)
{
	g_autoptr(GPtrArray) absent = g_ptr_array_new();

	POINTERS_FOREACH (struct probe, probe, wanted) {
		if (g_hash_table_remove(links->absent, probe))
			g_ptr_array_add(absent, probe);
	}
	/* The link that held them may not have finished closing. */
	links->generation++;
	return links_add(links, absent);
}

bool links_outlive_thread(struct links *links, int tid)
{
	int other = links->singles && tid == links->tid ? live_thread_besides(links->pid, tid) : 0;

	if (!other)
		return false;
	links->tid = other;
	links_remove_all(links);
	return true;
}

void links_exclude(struct links *links, const struct module *module)
{
	g_hash_table_insert(links->placed_counts, (void *)module, GUINT_TO_POINTER(EXCLUDED));
	for (unsigned i = links->all->len; i-- > 0;) {
		if (first_probe(links->all->pdata[i])->owner->module == module)
			g_ptr_array_remove_index_fast(links->all, i);
	}
}

void links_find_stale(struct links *links, GHashTable *costs)
{
	POINTERS_FOREACH (struct link, link, links->all) {
		POINTERS_FOREACH (const struct probe, probe, link->probes)
			link->muted_cost +=
				probe->muted ? (uintptr_t)g_hash_table_lookup(costs, probe) : 0;
	}
}

bool links_replace_stale(struct links *links)
{
	struct link *costliest = NULL;

	POINTERS_FOREACH (struct link, link, links->all) {
		if (link->muted_cost > (costliest ? costliest->muted_cost : 0))
			costliest = link;
	}
	if (costliest)
		outcome_fail(links->source->outcome, replace_links(links, &costliest, 1));
	return costliest;
}
