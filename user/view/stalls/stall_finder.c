#include "user/view/stalls/stall_finder.h"

#include <string.h>

#include "user/base/containers.h"

#define MAX_LOOPS 256

struct open_turn {
	uint64_t start;
	struct turn_samples *samples;
};

static void on_begin(void *finder, const struct sample_wall_clock_record *clock)
{
	((struct stall_finder *)finder)->wall_offset = clock->wall_time - clock->time;
}

/* The value for a key, which starts zeroed. */
static void *sum_for(GHashTable *sums, const void *key, size_t size)
{
	void *sum = g_hash_table_lookup(sums, key);

	if (!sum)
		g_hash_table_insert(sums, (void *)key, sum = g_malloc0(size));
	return sum;
}

static void add_own_time(struct stall_finder *finder, const struct watched_sample *sample)
{
	const struct sampled_function *own = &function_not_sampled;

	for (size_t i = sample->frame_count; i-- > 0;) {
		const struct sampled_function *function =
			sampled_functions_find(finder->functions, &sample->frames[i]);

		if (function->origin <= own->origin)
			own = function;
	}
	struct own_time *time = sum_for(finder->own_times, own, sizeof(*time));

	time->function = own;
	time->samples++;
}

static void add_sample(struct stall_finder *finder, const struct watched_sample *sample)
{
	if (sample->is_in_call && !sample->is_sleep)
		add_own_time(finder, sample);
	if (!sample->turn_start)
		return;
	struct open_turn *turn = sum_for(finder->open_turns, KEY(sample->tid), sizeof(*turn));

	if (turn->start != sample->turn_start) {
		turn_samples_free(turn->samples);
		*turn = (struct open_turn){ sample->turn_start, turn_samples_new() };
	}
	turn_samples_add(turn->samples, finder->functions, sample);
}

/* A collection has a figure of its own, so its frames stay. */
static void add_folded(struct stall_finder *finder, struct watched_sample sample)
{
	g_autoptr(GArray) kept = ARRAY_NEW(struct sample_frame_name);
	enum code_origin own = ORIGIN_SYSTEM;

	for (size_t i = 0; i < sample.frame_count; i++)
		own = MIN(own,
			  sampled_functions_find(finder->functions, &sample.frames[i])->origin);
	for (size_t i = 0; i < sample.frame_count; i++) {
		const struct sampled_function *function =
			sampled_functions_find(finder->functions, &sample.frames[i]);

		if (function->is_collection ||
		    !folding_drops(finder->options.folding, own, function->origin,
				   sample.frames[i].flags & FRAME_INLINED))
			g_array_append_val(kept, sample.frames[i]);
	}
	sample.frames = (const struct sample_frame_name *)kept->data;
	sample.frame_count = kept->len;
	add_sample(finder, &sample);
}

static void on_sample(void *context, const struct watched_sample *sample)
{
	struct stall_finder *finder = context;

	if (folding_is_on(finder->options.folding))
		add_folded(finder, *sample);
	else
		add_sample(finder, sample);
}

static struct loop_sum *loop_of(struct stall_finder *finder, int tid, const char name[16])
{
	if (g_hash_table_size(finder->loops) >= MAX_LOOPS &&
	    !g_hash_table_contains(finder->loops, KEY(tid)))
		tid = 0;
	struct loop_sum *loop = sum_for(finder->loops, KEY(tid), sizeof(*loop));

	loop->tid = tid;
	memcpy(loop->name, name, sizeof(loop->name));
	return loop;
}

/* Returns NULL if the turn is too short. */
static struct stall *find_stall(struct stall_finder *finder, const struct sample_turn_record *turn,
				bool lasts)
{
	const struct open_turn *open = g_hash_table_lookup(finder->open_turns, KEY(turn->tid));

	if (turn_duration(turn) < finder->options.min_ns)
		return NULL;
	struct stall *stall =
		stall_new(turn, open && open->start == turn->start ? open->samples : NULL,
			  finder->options.min_ns);

	stall->wall_time = turn->start + finder->wall_offset;
	if (finder->options.found)
		finder->options.found(finder->options.context, stall, lasts);
	return stall;
}

static void on_turn(void *context, const struct sample_turn_record *turn)
{
	struct stall_finder *finder = context;
	struct loop_sum *loop = loop_of(finder, turn->tid, turn->thread_name);
	AUTO(stall) struct stall *stall = find_stall(finder, turn, false);
	uint64_t duration_ns = turn_duration(turn);

	g_hash_table_remove(finder->open_turns, KEY(turn->tid));
	loop->count++;
	loop->longest_ns = MAX(loop->longest_ns, duration_ns);
	histogram_add(&loop->durations, duration_ns);
	if (!stall)
		return;
	struct cause_sum *sum = sum_for(finder->causes, stall->cause, sizeof(*sum));

	*sum = (struct cause_sum){ stall->cause, sum->count + 1, sum->total_ns + duration_ns,
				   MAX(sum->longest_ns, duration_ns) };
	if (finder->longest && turn_duration(&finder->longest->turn) >= duration_ns)
		return;
	stall_free(finder->longest);
	finder->longest = TAKE(stall);
}

static void on_lasting_turn(void *finder, const struct sample_turn_record *turn)
{
	stall_free(find_stall(finder, turn, true));
}

static void on_short_turns(void *finder, const struct sample_short_turns_record *turns,
			   const struct turn_count *counts, size_t length)
{
	struct loop_sum *loop = loop_of(finder, turns->tid, turns->thread_name);

	loop->longest_ns = MAX(loop->longest_ns, turns->longest_ns);
	for (size_t i = 0; i < length; i++) {
		histogram_add_many(&loop->durations, counts[i].duration_ns, counts[i].count);
		loop->count += counts[i].count;
	}
}

static void on_thread_end(void *finder, int tid)
{
	g_hash_table_remove(((struct stall_finder *)finder)->open_turns, KEY(tid));
}

static void free_open_turn(void *turn)
{
	turn_samples_free(((struct open_turn *)turn)->samples);
	g_free(turn);
}

static void free_loop(void *loop)
{
	histogram_clear(&((struct loop_sum *)loop)->durations);
	g_free(loop);
}

struct stall_finder *stall_finder_new(const struct stall_finder_options *options)
{
	struct stall_finder *finder = g_new(struct stall_finder, 1);

	*finder = (struct stall_finder){
		.options = *options,
		.watcher = { on_begin, on_sample, on_turn, on_lasting_turn, on_short_turns,
			     on_thread_end, finder },
		.functions = sampled_functions_new(options->demangle),
		.open_turns = table_new(free_open_turn),
		.causes = table_new(g_free),
		.loops = table_new(free_loop),
		.own_times = table_new(g_free),
	};
	return finder;
}

void stall_finder_free(struct stall_finder *finder)
{
	if (!finder)
		return;
	stall_free(finder->longest);
	g_hash_table_unref(finder->open_turns);
	g_hash_table_unref(finder->causes);
	g_hash_table_unref(finder->loops);
	g_hash_table_unref(finder->own_times);
	sampled_functions_free(finder->functions);
	g_free(finder);
}
