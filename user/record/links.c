#include "user/record/links.h"

#include <errno.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/record/closer.h"

/* Only closing a link removes a probe, so muting one costs as much as its link is long. */
#define MAX_LINK_PROBES 1000
#define ENOTSUPP 524
#define BANNED G_MAXUINT

struct link {
	int fd;
	GPtrArray *probes;
	unsigned lowest_id;
	unsigned highest_id;
	uint16_t generation;
};

struct links {
	struct tracer *tracer;
	int pid;
	uint32_t space;
	GPtrArray *all;
	GHashTable *placed_counts; /* by module */
	unsigned refused;
};

static void link_free(void *pointer)
{
	struct link *link = pointer;

	close_later(link->fd);
	g_ptr_array_unref(link->probes);
	g_free(link);
}

struct links *links_new(struct tracer *tracer, int pid, uint32_t space)
{
	struct links *links = g_new(struct links, 1);

	*links = (struct links){ tracer,	  pid,
				 space,		  g_ptr_array_new_with_free_func(link_free),
				 table_new(NULL), 0 };
	return links;
}

void links_free(struct links *links)
{
	if (!links)
		return;
	g_ptr_array_unref(links->all);
	g_hash_table_unref(links->placed_counts);
	g_free(links);
}

static int create_link(struct links *links, struct probe **probes, unsigned count,
		       uint16_t generation)
{
	const struct binary *binary = probes[0]->owner->module->binary;
	g_autofree char *path = descriptor_path(binary->fd);
	uint64_t offsets[MAX_LINK_PROBES], cookies[MAX_LINK_PROBES];

	for (unsigned i = 0; i < count; i++) {
		const struct segment *segment = binary_segment_at(binary, probes[i]->address);

		offsets[i] = segment->offset + (probes[i]->address - segment->address);
		cookies[i] = COOKIE(probes[i]->id, links->space, generation);
	}
	return tracer_link(links->tracer,
			   &(struct link_request){ links->pid, path, offsets, cookies, count,
						   probes[0]->roles & ROLE_URETPROBE });
}

static struct error *add_link(struct links *links, struct probe **probes, unsigned count,
			      uint16_t generation)
{
	int fd = count ? create_link(links, probes, count, generation) : -ESRCH;
	bool refused = fd == -ENOTSUPP || fd == -EOPNOTSUPP || fd == -ENOEXEC;

	if (fd == -ESRCH)
		return NULL;
	if (refused && count > 1) {
		TRY(add_link(links, probes, count / 2, generation));
		return add_link(links, probes + count / 2, count - count / 2, generation);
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

	*link = (struct link){ fd, g_ptr_array_sized_new(count), G_MAXUINT, 0, generation };
	for (unsigned i = 0; i < count; i++) {
		g_ptr_array_add(link->probes, probes[i]);
		link->lowest_id = MIN(link->lowest_id, probes[i]->id);
		link->highest_id = MAX(link->highest_id, probes[i]->id);
	}
	g_ptr_array_add(links->all, link);
	return NULL;
}

/* Later addresses first, so a running thread never meets a call site without its resume site. */
static int compare_for_placing(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;
	int kind = (b->roles & ROLE_URETPROBE) - (a->roles & ROLE_URETPROBE);

	return kind ? kind : COMPARE(b->address, a->address);
}

static unsigned placed_count(const struct links *links, const struct module *module)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(links->placed_counts, module));
}

bool links_lag(const struct links *links, const struct module *module)
{
	return placed_count(links, module) < module->probes->len;
}

struct error *links_catch_up(struct links *links, struct module *module, unsigned limit,
			     GPtrArray *placed)
{
	g_autoptr(GPtrArray) batch = g_ptr_array_new();
	unsigned next = placed_count(links, module);

	for (; next < module->probes->len && batch->len < limit; next++) {
		if (!((struct probe *)module->probes->pdata[next])->muted)
			g_ptr_array_add(batch, module->probes->pdata[next]);
	}
	g_hash_table_insert(links->placed_counts, module, GUINT_TO_POINTER(next));
	g_ptr_array_sort(batch, compare_for_placing);
	for (unsigned start = 0, end = 0; start < batch->len; start = end) {
		struct probe **probes = (struct probe **)batch->pdata;

		while (end < batch->len && end - start < MAX_LINK_PROBES &&
		       !((probes[end]->roles ^ probes[start]->roles) & ROLE_URETPROBE))
			end++;
		TRY(add_link(links, probes + start, end - start, 0));
	}
	g_ptr_array_extend(placed, batch, NULL, NULL);
	return NULL;
}

void links_ban(struct links *links, const struct module *module)
{
	g_hash_table_insert(links->placed_counts, (void *)module, GUINT_TO_POINTER(BANNED));
	for (unsigned i = links->all->len; i > 0; i--) {
		const struct link *link = links->all->pdata[i - 1];

		if (((struct probe *)link->probes->pdata[0])->owner->module == module)
			g_ptr_array_remove_index_fast(links->all, i - 1);
	}
}

struct error *links_remove_muted(struct links *links, const struct probe *probe)
{
	POINTERS_FOREACH (struct link, link, links->all) {
		if (probe->id < link->lowest_id || probe->id > link->highest_id ||
		    !g_ptr_array_find(link->probes, probe, NULL))
			continue;
		g_autoptr(GPtrArray) kept = g_ptr_array_new();

		POINTERS_FOREACH (struct probe, member, link->probes) {
			if (!member->muted)
				g_ptr_array_add(kept, member);
		}
		/* Both links fire for a moment. The generation lets the collector drop the echo. */
		struct error *err = add_link(links, (struct probe **)kept->pdata, kept->len,
					     link->generation + 1);

		g_ptr_array_remove_fast(links->all, link);
		return err;
	}
	return NULL;
}

unsigned links_refused_count(const struct links *links)
{
	return links->refused;
}
