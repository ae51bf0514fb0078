#include "user/view/model/sample_profile.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/trace/common/time_range.h"
#include "user/view/model/sample_filter.h"

#define BROKEN_CHAIN "[broken call chain]"
#define CPU_WAIT "[waiting for a CPU]"
#define BLOCKED "[blocked]"

void sample_profile_free(struct sample_profile *profile)
{
	if (!profile)
		return;
	g_ptr_array_unref(profile->groups);
	g_ptr_array_unref(profile->turn_sleep_groups);
	g_array_unref(profile->timed);
	g_free(profile->listed);
	sample_reader_free(profile->samples);
	reader_free(profile->reader);
	g_free(profile);
}

static unsigned hash_sample(const void *key)
{
	const struct sample *sample = key;

	return g_direct_hash(sample->stack) * 31 + sample->tid;
}

static gboolean samples_alike(const void *first, const void *second)
{
	const struct sample *a = first, *b = second;

	return a->stack == b->stack && a->thread_name == b->thread_name && a->pid == b->pid &&
	       a->tid == b->tid && a->kind == b->kind && a->broken == b->broken;
}

struct window {
	uint64_t start;
	uint64_t stop;
};

static struct error *find_window(const struct sample_profile *profile, const char *text,
				 struct window *window)
{
	const GArray *samples = profile->recording->samples;
	uint64_t origin = reader_start_time(profile->reader);
	struct time_range range;

	TRY(time_range_parse(text, &range));
	if (!origin && samples->len)
		origin = g_array_index(samples, struct sample, 0).time;
	*window = (struct window){ time_bound_resolve(range.start, origin),
				   time_bound_resolve(range.stop, origin) };
	return NULL;
}

/* A sample on the CPU is a point in time, and a sleep counts for its part inside the window. */
static bool clip(const struct sample *sample, struct window *window, uint64_t *weight_ns)
{
	bool lasts = sample->kind != SAMPLE_ON_CPU;

	window->start = MAX(window->start, sample->time);
	window->stop = MIN(window->stop, sample->time + (lasts ? sample->weight_ns : 0));
	*weight_ns = lasts ? window->stop - window->start : sample->weight_ns;
	return window->start <= window->stop;
}

/* Returns NULL if the filters hide the sample. */
static struct sample_group *group_new(struct sample_profile *profile, struct sample_filter *filter,
				      const struct sample *sample)
{
	g_autofree struct sample_group *group =
		g_malloc0(sizeof(*group) + (sample->stack->depth + 2) * sizeof(void *));

	group->first = sample;
	group->storage[0] = &profile->broken_chain.function;
	group->frames = group->storage + 1;
	group->lacks_callers = sample->broken && sample_filter_selects_roots(filter);
	group->depth = sample_filter_apply(filter, sample, group->frames);
	if (!group->depth)
		return NULL;
	bool is_turn_sleep = sample->kind == SAMPLE_TURN_SLEEP;

	group->frames[group->depth] =
		is_turn_sleep ? &profile->blocked.function : &profile->cpu_wait.function;
	g_ptr_array_add(is_turn_sleep ? profile->turn_sleep_groups : profile->groups, group);
	return TAKE(group);
}

/* `known` remembers the answers. */
static struct sample_group *find_group(struct sample_profile *profile, struct sample_filter *filter,
				       GHashTable *known, struct sample *sample)
{
	void *found;

	if (!g_hash_table_lookup_extended(known, sample, NULL, &found)) {
		found = group_new(profile, filter, sample);
		g_hash_table_insert(known, sample, found);
	}
	return found;
}

static void add_to(struct sample_sum *sum, uint64_t weight_ns)
{
	sum->count++;
	sum->weight_ns += weight_ns;
}

static void add_samples(struct sample_profile *profile, struct sample_filter *filter,
			struct window window)
{
	g_autoptr(GHashTable) groups = g_hash_table_new(hash_sample, samples_alike);

	ARRAY_FOREACH (struct sample, sample, profile->recording->samples) {
		struct window span = window;
		uint64_t weight_ns;

		add_to(&profile->unfiltered[sample->kind], sample->weight_ns);
		if (!clip(sample, &span, &weight_ns))
			continue;
		struct sample_group *group = find_group(profile, filter, groups, sample);

		if (!group)
			continue;
		add_to(&group->sum, weight_ns);
		group->squared_weights += (double)weight_ns * weight_ns;
		add_to(&profile->sums[sample->kind], weight_ns);
		profile->broken[sample->kind] += sample->broken;
		profile->first_time = profile->first_time ?: span.start;
		profile->last_time = MAX(profile->last_time, span.stop);
	}
	ARRAY_FOREACH (const struct sample_loss, loss, profile->recording->losses) {
		if (loss->time >= window.start && loss->time <= window.stop)
			profile->lost += loss->count;
	}
}

static void time_samples(struct sample_profile *profile, struct sample_filter *filter,
			 struct window window)
{
	GArray *const lists[] = { profile->recording->samples, profile->recording->turn_sleeps };
	g_autoptr(GHashTable) groups = g_hash_table_new(hash_sample, samples_alike);

	POINTERS_FOREACH (struct sample_group, group, profile->groups)
		g_hash_table_insert(groups, (void *)group->first, group);
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		ARRAY_FOREACH (struct sample, sample, lists[i]) {
			struct window span = window;
			struct timed_sample timed;

			if (!clip(sample, &span, &timed.weight_ns))
				continue;
			timed.time = span.start;
			timed.group = find_group(profile, filter, groups, sample);
			if (timed.group)
				g_array_append_val(profile->timed, timed);
		}
	}
	g_array_sort(profile->timed, compare_leading_key);
}

static struct sample_frame made_up_frame(const char *name, unsigned index)
{
	return (struct sample_frame){
		.function = { index, .name = name, .name_length = strlen(name), .module = "" },
		.symbol = name,
		.object = "",
	};
}

static struct error *fill(struct sample_profile *profile, const struct trace_source *source)
{
	AUTO(sample_filter) struct sample_filter *filter = NULL;
	unsigned frame_count = 0;
	struct window window;

	if (source->samples.off_cpu && !profile->recording->off_cpu)
		return error_hint(error_new("%s has no samples off the CPU", source->directory),
				  "record it with bputrace record -g --off-cpu");
	profile->kind = source->samples.off_cpu ? SAMPLE_OFF_CPU : SAMPLE_ON_CPU;
	while (sample_reader_frame(profile->samples, frame_count))
		frame_count++;
	profile->broken_chain = made_up_frame(BROKEN_CHAIN, frame_count);
	profile->cpu_wait = made_up_frame(CPU_WAIT, frame_count + 1);
	profile->blocked = made_up_frame(BLOCKED, frame_count + 2);
	profile->listed = g_new0(bool, frame_count);
	TRY(find_window(profile, source->options.time_range, &window));
	TRY(sample_filter_new(source, profile->samples, profile->listed, &filter));
	add_samples(profile, filter, window);
	if (source->samples.timed)
		time_samples(profile, filter, window);
	return NULL;
}

static bool has_calls(struct reader *reader)
{
	struct event event;

	while (reader_next(reader, &event)) {
		if (event.kind == EVENT_ENTRY)
			return true;
	}
	return false;
}

struct error *sample_profile_new(const struct trace_source *source, struct sample_profile **out)
{
	bool wanted = source->samples.wanted;

	if (!wanted && (!sample_file_exists(source->directory) ||
			(sample_file_mode(source->directory).flags & SAMPLED_BY_DEFAULT)))
		return NULL;
	AUTO(sample_profile) struct sample_profile *profile = g_new0(struct sample_profile, 1);

	profile->directory = source->directory;
	profile->groups = g_ptr_array_new_with_free_func(g_free);
	profile->turn_sleep_groups = g_ptr_array_new_with_free_func(g_free);
	profile->timed = ARRAY_NEW(struct timed_sample);
	TRY(reader_new(
		source->directory, &(struct filter_options){ 0 },
		&(struct reader_options){ .no_values = true, .no_notes = source->options.no_notes },
		&profile->reader));
	if (!wanted && has_calls(profile->reader))
		return NULL;
	TRY(reader_take_error(profile->reader));
	TRY(sample_reader_new(source->directory, source->filter.demangle, &profile->samples));
	sample_reader_fold(profile->samples, source->filter.folding);
	profile->recording = sample_reader_recording(profile->samples);
	if (profile->recording->is_truncated)
		reader_add_truncated_file(profile->reader, SAMPLE_FILE);
	if (!profile->recording->sampled && wanted)
		return error_hint(error_new("%s has no samples", source->directory),
				  "record them with bputrace record -g");
	if (!profile->recording->sampled)
		return NULL;
	TRY(fill(profile, source));
	*out = TAKE(profile);
	return NULL;
}

static bool is_shown(const struct sample_profile *profile, enum sample_kind kind)
{
	return (kind == SAMPLE_ON_CPU) == (profile->kind == SAMPLE_ON_CPU);
}

static struct sample_sum sum_shown(const struct sample_profile *profile,
				   const struct sample_sum *by_kind)
{
	struct sample_sum sum = { 0 };

	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
		sum.count += is_shown(profile, kind) ? by_kind[kind].count : 0;
		sum.weight_ns += is_shown(profile, kind) ? by_kind[kind].weight_ns : 0;
	}
	return sum;
}

struct sample_sum sample_profile_shown(const struct sample_profile *profile)
{
	return sum_shown(profile, profile->sums);
}

bool sample_profile_has_kind(const struct sample_profile *profile, enum sample_kind kind)
{
	const struct sample_recording *recording = profile->recording;

	return kind == SAMPLE_ON_CPU || profile->unfiltered[kind].count ||
	       (recording->off_cpu &&
		(kind == SAMPLE_OFF_CPU || (recording->flags & SAMPLES_RUNNABLE)));
}

bool sample_profile_is_filtered(const struct sample_profile *profile)
{
	return memcmp(profile->sums, profile->unfiltered, sizeof(profile->sums)) != 0;
}

void sample_profile_sum(const struct sample_profile *profile, struct call_graph *graph,
			struct function_stats *stats)
{
	g_autoptr(GHashTable) sessions = table_new(NULL);
	const struct trace_session *session;

	for (unsigned i = 0; (session = reader_session(profile->reader, i)); i++)
		g_hash_table_insert(sessions, KEY(session->pid), (void *)session);
	POINTERS_FOREACH (const struct sample_group, group, profile->groups) {
		const struct trace_function **frames = group->frames - group->lacks_callers;
		unsigned depth = group->depth + group->lacks_callers +
				 (group->first->kind == SAMPLE_RUNNABLE);

		if (!is_shown(profile, group->first->kind))
			continue;
		session = g_hash_table_lookup(sessions, KEY(group->first->pid));
		call_graph_add_samples(graph, session, frames, depth, group->sum.count,
				       group->sum.weight_ns);
		if (stats)
			function_stats_add_samples(stats, frames, depth, group->sum.count,
						   group->sum.weight_ns);
	}
	call_graph_sort(graph);
}

unsigned gaps_of_samples(const struct sample_profile *profile)
{
	bool is_broken = profile->broken[SAMPLE_ON_CPU] || profile->broken[SAMPLE_OFF_CPU] ||
			 profile->broken[SAMPLE_RUNNABLE];

	/* Samples do not depend on probes, so muting does not affect them. */
	return (gaps_of_trace(profile->reader) & ~GAP_MUTING) | (profile->lost ? GAP_LOSS : 0) |
	       (is_broken ? GAP_BROKEN_CHAINS : 0);
}

const char *sample_profile_full_name(const struct sample_profile *profile, const char *name)
{
	const struct sample_frame *frame;
	const char *found = NULL;

	for (unsigned i = 0; (frame = sample_reader_frame(profile->samples, i)); i++) {
		if (!g_str_equal(frame->symbol, name))
			continue;
		if (found && found != frame->function.name)
			return name;
		found = frame->function.name;
	}
	return found ?: name;
}

const char *sample_kind_name(enum sample_kind kind)
{
	return (const char *const[SAMPLE_KINDS]){ "cpu", "off-cpu", "runnable" }[kind];
}

const char *sample_kind_text(enum sample_kind kind)
{
	return kind == SAMPLE_ON_CPU ? "CPU time" : "time off the CPU";
}

/* printf() groups digits only in some locales. */
static char *grouped_digits(uint64_t number)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64, number);
	for (ssize_t at = (ssize_t)text->len - 3; at > 0; at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, FALSE);
}

char *sample_share_text(struct sample_sum kept, struct sample_sum all)
{
	if (kept.count == all.count && kept.weight_ns == all.weight_ns)
		return NULL;
	g_autofree char *part = grouped_digits(kept.count), *whole = grouped_digits(all.count);

	return g_strdup_printf("%s of %s samples, %.2f%% of their time", part, whole,
			       100.0 * kept.weight_ns / MAX(all.weight_ns, 1));
}

char *sample_profile_share(const struct sample_profile *profile)
{
	return sample_share_text(sample_profile_shown(profile),
				 sum_shown(profile, profile->unfiltered));
}

char *sample_profile_caveat(const struct sample_profile *profile)
{
	g_autofree char *share = sample_profile_share(profile);
	GString *line = g_string_new(NULL);
	uint64_t broken = 0;

	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
		broken += is_shown(profile, kind) ? profile->broken[kind] : 0;
	if (profile->recording->flags & SAMPLED_IN_TURNS)
		g_string_assign(line, ONLY_TURNS_SAMPLED);
	if (share)
		g_string_append_printf(line, "%sthe filters keep %s", line->len ? "; " : "", share);
	if (broken)
		g_string_append_printf(
			line, "%s%" PRIu64 " of %" PRIu64 " samples %s a broken call chain",
			line->len ? "; " : "", broken, sample_profile_shown(profile).count,
			broken == 1 ? "has" : "have");
	if (profile->lost)
		g_string_append_printf(line, "%s%" PRIu64 " %s lost", line->len ? "; " : "",
				       profile->lost,
				       profile->lost == 1 ? "sample was" : "samples were");
	return g_string_free(line, !line->len);
}

void sample_profile_warn(const struct sample_profile *profile)
{
	g_autofree char *line = sample_profile_caveat(profile);

	if (line)
		notice("%s: %s", profile->directory, line);
}

void sample_profile_mention_rest(const struct sample_profile *profile)
{
	if (!sample_profile_shown(profile).count)
		notice("%s shows no samples of %s", profile->directory,
		       sample_kind_text(profile->kind));
	if (profile->kind != SAMPLE_ON_CPU)
		return;
	if (profile->sums[SAMPLE_RUNNABLE].count)
		notice("this is CPU time; --off-cpu shows where the threads were blocked or waited for a CPU");
	else if (profile->sums[SAMPLE_OFF_CPU].count)
		notice("this is CPU time; --off-cpu shows where the threads were blocked");
}

bool samples_were_asked_for(const char *directory)
{
	struct sampling_mode mode = sample_file_mode(directory);

	return mode.sampled && !(mode.flags & SAMPLED_BY_DEFAULT);
}

void samples_mention(const char *directory)
{
	if (samples_were_asked_for(directory))
		notice("%s has samples too; --samples shows them", directory);
}
