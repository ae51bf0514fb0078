#include "user/export/page/page_samples.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/export/page/page_functions.h"
#include "user/export/page/stretches.h"
#include "user/view/output/format.h"

/* What the samples of one key share. */
struct series {
	unsigned thread;
	unsigned stack;
	enum sample_kind kind;
};

struct sample_writer {
	struct page_writer *page;
	GHashTable *stacks; /* by caller and function: index + 1 */
	GHashTable *keys;   /* by group: key + 1 */
	GArray *series;	    /* struct series, by key */
	struct stretches *samples;
};

/* Writes the frames that no earlier stack has, and returns the index of the innermost. */
static unsigned write_stack(struct sample_writer *writer, const struct sample_group *group)
{
	int64_t caller = -1;

	for (int level = -group->lacks_callers; level < (int)group->depth; level++) {
		unsigned function =
			page_frame_index(writer->page, sample_frame_of(group->frames[level]));
		/* The multiplier spreads the bits, as GLib's hash only folds the two halves. */
		uint64_t key = ((uint64_t)(caller + 1) << 32 | function) * HASH_MULTIPLIER;
		unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(writer->stacks, &key));

		if (!known) {
			known = g_hash_table_size(writer->stacks) + 1;
			g_hash_table_insert(writer->stacks, g_memdup2(&key, sizeof(key)),
					    KEY(known));
			PAGE_TUPLE(writer->page, 2, caller, function);
		}
		caller = known - 1;
	}
	return caller;
}

static void add_samples(struct sample_writer *writer, const GArray *samples)
{
	ARRAY_FOREACH (const struct timed_sample, timed, samples) {
		const struct sample_group *group = timed->group;
		const struct sample *sample = group->first;
		unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(writer->keys, group));

		if (!known) {
			struct series series = {
				page_thread_index(writer->page, sample->pid, sample->tid,
						  sample->thread_name),
				write_stack(writer, group),
				sample->kind == SAMPLE_TURN_SLEEP ? SAMPLE_OFF_CPU : sample->kind,
			};

			g_array_append_val(writer->series, series);
			known = writer->series->len;
			g_hash_table_insert(writer->keys, (void *)group, KEY(known));
		}
		uint64_t length_ns = sample->kind == SAMPLE_ON_CPU ? 0 : timed->weight_ns;

		stretches_add(writer->samples,
			      (struct stretch){ timed->time, timed->time + length_ns,
						timed->weight_ns, 1, known - 1 });
	}
}

/* A profile words its caveats for one kind of time, and the page holds both. */
static void add_caveats(struct page_writer *page, const struct sample_profile *profile)
{
	struct sample_profile on_cpu = *profile, off_cpu = *profile;

	on_cpu.kind = SAMPLE_ON_CPU;
	off_cpu.kind = SAMPLE_OFF_CPU;
	off_cpu.lost = 0;
	g_autofree char *of_sleeps = sample_profile_caveat(&off_cpu);

	page_notice(page, sample_profile_caveat(&on_cpu));
	if (of_sleeps && profile->recording->off_cpu)
		page_notice(page, g_strconcat("off the CPU, ", of_sleeps, NULL));
}

void page_write_samples(struct page_writer *page)
{
	const struct sample_profile *profile = page->job->timed;
	g_autoptr(GHashTable) stacks =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GHashTable) keys = table_new(NULL);
	g_autoptr(GArray) all_series = ARRAY_NEW(struct series);
	AUTO(stretches) struct stretches *samples = stretches_new(PAGE_ITEMS_MAX);
	struct sample_writer writer = { page, stacks, keys, all_series, samples };

	page_begin_list(page, "stacks");
	if (profile)
		add_samples(&writer, profile->timed);
	page_end_list(page);

	stretches_finish(samples);
	page_begin_list(page, "samples");
	ARRAY_FOREACH (const struct stretch, sample, samples->list) {
		const struct series *series =
			&g_array_index(all_series, struct series, sample->key);

		PAGE_TUPLE(page, 7, series->thread, series->kind, page_time(page, sample->start),
			   sample->end - sample->start, sample->weight_ns, series->stack,
			   sample->count);
	}
	page_end_list(page);
	if (!profile && page->job->slices)
		page_notice(
			page,
			g_strdup(
				"the sample file is damaged, so the flame graph and the table have no samples"));
	if (!profile)
		return;
	output_printf(page->output, ",\"hasEverySleep\":%s,\"opensOffCpu\":%s",
		      profile->recording->off_cpu ? "true" : "false",
		      profile->kind == SAMPLE_OFF_CPU ? "true" : "false");
	add_caveats(page, profile);
	if (!samples->step_ns)
		return;
	g_autofree char *step = duration_text(samples->step_ns);

	page_omission(page,
		      g_strdup_printf("samples of one stack are merged within steps of %s, so the "
				      "timeline and a time range are only that exact; narrow the "
				      "export with -r",
				      step));
}
