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
	struct page *page;
	const struct sample_profile *profile;
	GHashTable *stacks; /* by caller and function: index + 1 */
	GHashTable *keys;   /* by group: key + 1 */
	GArray *series;	    /* struct series, by key */
	struct stretches *samples;
};

struct sample_profile *page_samples_beside_calls(struct page *page)
{
	struct trace_source source = *page->job->source;
	struct sample_profile *profile = NULL;

	if (source.samples.hidden || !sample_file_mode(source.directory).sampled)
		return NULL;
	source.samples.wanted = source.options.no_notes = true;
	/* These choose among the calls, and do not cut the samples beneath them either. */
	source.filter.depth = source.filter.min_time_ns = source.filter.min_size = 0;
	AUTO(error) struct error *err = sample_profile_new(&source, &profile);

	if (err)
		page_notice(page, g_strconcat("the flame graph and the table have no samples: ",
					      error_text(err), NULL));
	return profile;
}

/* Writes the frames that no earlier stack has, and returns the index of the innermost. */
static unsigned write_stack(struct sample_writer *writer, const struct sample_group *group)
{
	int64_t caller = -1;

	for (int level = -group->lacks_callers; level < (int)group->depth; level++) {
		unsigned function =
			page_sampled_frame(writer->page, sample_frame_of(group->frames[level]));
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
	ARRAY_FOREACH (const struct sample, sample, samples) {
		struct stretch stretch = { .count = 1 };
		const struct sample_group *group = sample_profile_place(
			writer->profile, sample, &stretch.start, &stretch.weight_ns);

		if (!group)
			continue;
		unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(writer->keys, group));

		if (!known) {
			struct series series = {
				page_thread(writer->page, sample->pid, sample->tid,
					    sample->thread_name),
				write_stack(writer, group),
				sample->kind == SAMPLE_TURN_SLEEP ? SAMPLE_OFF_CPU : sample->kind,
			};

			g_array_append_val(writer->series, series);
			known = writer->series->len;
			g_hash_table_insert(writer->keys, (void *)group, KEY(known));
		}
		stretch.key = known - 1;
		stretch.end = stretch.start + (sample->kind == SAMPLE_ON_CPU ? 0 : stretch.weight_ns);
		stretches_add(writer->samples, stretch);
	}
}

/* A profile words its caveats for one kind of time, and the page holds both. */
static void add_caveats(struct page *page, const struct sample_profile *profile)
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

void page_write_samples(struct page *page, const struct sample_profile *profile)
{
	g_autoptr(GHashTable) stacks =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GHashTable) keys = table_new(NULL);
	g_autoptr(GArray) all_series = ARRAY_NEW(struct series);
	AUTO(stretches) struct stretches *samples = stretches_new(PAGE_ITEMS_MAX);
	struct sample_writer writer = { page, profile, stacks, keys, all_series, samples };

	page_begin_list(page, "stacks");
	if (profile) {
		add_samples(&writer, profile->recording->samples);
		add_samples(&writer, profile->recording->turn_sleeps);
	}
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
