#include "user/view/diff/sample_pair.h"

#include <math.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/view/model/function_pairs.h"

void sample_pair_free(struct sample_pair *pair)
{
	if (!pair)
		return;
	g_clear_pointer(&pair->partners, g_hash_table_unref);
	sample_profile_free(pair->profiles[DIFF_COLUMN_BASE]);
	sample_profile_free(pair->profiles[DIFF_COLUMN_OTHER]);
	g_free(pair);
}

const struct trace_function *sample_pair_function(const struct sample_pair *pair,
						  enum diff_column side,
						  const struct trace_function *function)
{
	function = function_identity(function);
	if (side == DIFF_COLUMN_OTHER)
		return function;
	return g_hash_table_lookup(pair->partners, function) ?: function;
}

const struct trace_function *sample_owner(const struct sample_profile *profile,
					  const struct sample_group *group)
{
	const struct trace_function *owner = NULL;
	enum code_origin lowest = ORIGIN_SYSTEM;

	for (unsigned level = 0; level < group->depth; level++) {
		const struct trace_function *function = group->frames[level];
		/* A package can get slower too, so it owns its time as the user's scripts do. */
		enum code_origin origin = MAX(sample_frame_of(function)->origin, ORIGIN_PACKAGE);

		if (profile->listed[function->index] && origin <= lowest) {
			owner = function;
			lowest = origin;
		}
	}
	return owner;
}

void sample_tally_add(struct sample_tally *tally, const struct sample_group *group)
{
	tally->count += group->sum.count;
	tally->weight_ns += group->sum.weight_ns;
	tally->squares += group->squared_weights;
}

/* The time that a sample stands for. Of sleeps, it is the length that most of the time was in. */
static double step_of(const struct sample_pair *pair, enum sample_kind kind, enum diff_column side,
		      const struct sample_tally *tally)
{
	unsigned frequency = pair->profiles[side]->recording->frequency;

	if (tally->weight_ns)
		return tally->squares / tally->weight_ns;
	return kind == SAMPLE_ON_CPU ? (double)NS_PER_SEC / MAX(frequency, 1) : 0;
}

/*
 * A count of samples has a variance as large as itself. A trace that has few samples of a function
 * may only have missed it, so both sides get the variance of the larger time.
 */
struct change sample_pair_change(const struct sample_pair *pair, enum sample_kind kind,
				 const struct sample_tally tallies[2])
{
	struct change change = { tallies[0].weight_ns, tallies[1].weight_ns / pair->scale.factor,
				 0 };
	double steps = step_of(pair, kind, DIFF_COLUMN_BASE, &tallies[0]) +
		       step_of(pair, kind, DIFF_COLUMN_OTHER, &tallies[1]) / pair->scale.factor;

	change.noise = NOISE_ERRORS * hypot(sqrt(MAX(change.base, change.other) * steps),
					    MIN(change.base, change.other) * pair->scale.error);
	return change;
}

static GPtrArray *functions_of(const struct sample_profile *profile)
{
	GPtrArray *functions = g_ptr_array_new();
	const struct sample_frame *frame;

	for (unsigned i = 0; (frame = sample_reader_frame(profile->samples, i)); i++) {
		if (!frame->function.same_as)
			g_ptr_array_add(functions, (void *)&frame->function);
	}
	g_ptr_array_add(functions, (void *)&profile->broken_chain.function);
	g_ptr_array_add(functions, (void *)&profile->cpu_wait.function);
	return functions;
}

/* If either trace is to show samples, both are. */
static struct error *open_both(const struct trace_source *base, const char *other_directory,
			       struct sample_pair *pair)
{
	struct trace_source sources[2] = { *base, *base };
	struct sample_profile **profiles = pair->profiles;

	sources[DIFF_COLUMN_OTHER].directory = other_directory;
	TRY(sample_profile_new(&sources[0], &profiles[0]));
	sources[1].samples.wanted |= profiles[0] != NULL;
	TRY(sample_profile_new(&sources[1], &profiles[1]));
	sources[0].samples.wanted = true;
	if (!profiles[1])
		return NULL;
	if (!profiles[0])
		TRY(sample_profile_new(&sources[0], &profiles[0]));
	g_autoptr(GPtrArray) ours = functions_of(profiles[0]);
	g_autoptr(GPtrArray) theirs = functions_of(profiles[1]);

	pair->partners = function_pairs_new(ours, theirs);
	return NULL;
}

static double expected_scale(const struct sample_pair *pair, const struct trace_source *source)
{
	const struct sample_profile *base = pair->profiles[0], *other = pair->profiles[1];

	if (base->last_time == base->first_time || other->last_time == other->first_time ||
	    (ran_to_the_end(base->reader, other->reader) && !source->options.time_range))
		return 1;
	return (double)(other->last_time - other->first_time) /
	       (base->last_time - base->first_time);
}

static struct scale estimate_scale(const struct sample_pair *pair,
				   const struct trace_source *source)
{
	g_autoptr(GHashTable) numbers = table_new(NULL);
	g_autoptr(GArray) votes = ARRAY_NEW(struct scale_vote);

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		POINTERS_FOREACH (const struct sample_group, group, pair->profiles[side]->groups) {
			if (group->first->kind != SAMPLE_ON_CPU)
				continue;
			void *owner = (void *)sample_pair_function(
				pair, side, sample_owner(pair->profiles[side], group));
			unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, owner))
						  ?: votes->len + 1;
			struct scale_vote *vote = ARRAY_SLOT(struct scale_vote, votes, number - 1);

			g_hash_table_insert(numbers, owner, KEY(number));
			vote->amounts[side] += group->sum.weight_ns;
			vote->counts[side] += group->sum.count;
		}
	}
	return scale_of_samples(votes, expected_scale(pair, source));
}

/* Whether the filters leave out any frame of any sample that they keep, or any sample. */
static bool lacks_functions(const struct sample_profile *profile)
{
	POINTERS_FOREACH (const struct sample_group, group, profile->groups) {
		if (group->depth < group->first->stack->depth)
			return true;
	}
	return sample_profile_is_filtered(profile);
}

/* The functions that a filter hides still tell how much work each run did. */
static struct error *find_scale(struct sample_pair *pair, const struct trace_source *source)
{
	AUTO(sample_pair) struct sample_pair *whole = g_new0(struct sample_pair, 1);
	struct trace_source wider = {
		source->directory,
		{ .demangle = source->filter.demangle, .folding = source->filter.folding },
		source->options,
		{ .wanted = true, .comms = source->samples.comms, .pids = source->samples.pids },
	};

	wider.options.no_notes = true;
	if (source->samples.dsos || source->samples.symbols || lacks_functions(pair->profiles[0]) ||
	    lacks_functions(pair->profiles[1]))
		TRY(open_both(&wider, pair->profiles[DIFF_COLUMN_OTHER]->directory, whole));
	pair->scale = estimate_scale(whole->partners ? whole : pair, source);
	return NULL;
}

struct error *sample_pair_new(const struct trace_source *source,
			      const struct report_options *options, struct sample_pair **out)
{
	AUTO(sample_pair) struct sample_pair *pair = g_new0(struct sample_pair, 1);

	TRY(open_both(source, options->diff_directory, pair));
	if (!pair->partners)
		return NULL;
	if (options->diff_scale > 0)
		pair->scale = scale_given(options->diff_scale);
	else
		TRY(find_scale(pair, source));
	*out = TAKE(pair);
	return NULL;
}
