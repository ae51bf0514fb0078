#include "user/view/diff/sample_diff.h"

#include <math.h>

#include "user/base/containers.h"

static unsigned hash_row(const void *key)
{
	const struct sample_diff_row *row = key;

	return (g_direct_hash(row->function) * 31 + g_str_hash(row->comm ?: "")) * 31 +
	       g_str_hash(row->module ?: "");
}

static gboolean rows_equal(const void *first, const void *second)
{
	const struct sample_diff_row *a = first, *b = second;

	return a->function == b->function && !g_strcmp0(a->comm, b->comm) &&
	       !g_strcmp0(a->module, b->module);
}

const char *sample_diff_text(const struct sample_diff_row *row, enum sample_key key)
{
	if (key == SAMPLE_KEY_SYMBOL)
		return row->function ? function_label(row->function) : NULL;
	return key == SAMPLE_KEY_COMM ? row->comm : row->module;
}

struct builder {
	const struct sample_diff *diff;
	enum sample_kind kind;
	GHashTable *by_key;
	GPtrArray *rows;
};

static struct sample_diff_row *row_of(struct builder *builder, enum diff_column side,
				      const struct sample_group *group,
				      const struct trace_function *function)
{
	const struct trace_function *paired =
		sample_pair_function(builder->diff->pair, side, function);
	unsigned keys = builder->diff->keys.set;
	struct sample_diff_row key = {
		.comm = keys & COLUMN(SAMPLE_KEY_COMM) ? group->first->thread_name : NULL,
		/* Code without a name is one function, whichever file it is in. */
		.module = !(keys & COLUMN(SAMPLE_KEY_DSO))		? NULL
			  : g_str_equal(function->name, SAMPLE_UNKNOWN) ? function->module
									: paired->module,
		.function = keys & COLUMN(SAMPLE_KEY_SYMBOL) ? paired : NULL,
	};
	struct sample_diff_row *row = g_hash_table_lookup(builder->by_key, &key);

	if (!row) {
		row = g_memdup2(&key, sizeof(key));
		row->base_function = side == DIFF_COLUMN_BASE && key.function ? function : NULL;
		g_hash_table_add(builder->by_key, row);
		g_ptr_array_add(builder->rows, row);
	}
	return row;
}

static void add_group(struct builder *builder, enum diff_column side,
		      const struct sample_group *group)
{
	const struct sample_profile *profile = builder->diff->pair->profiles[side];
	bool leaves_only = builder->diff->options->samples.no_children;
	const struct trace_function *owner = sample_owner(profile, group);
	unsigned leaf = group->depth - 1;

	for (unsigned level = leaves_only ? leaf : 0; level <= leaf; level++) {
		if (!profile->listed[group->frames[level]->index])
			continue;
		struct sample_diff_row *row = row_of(builder, side, group, group->frames[level]);

		/* A function that is on the stack several times gets the sample once. */
		if (row->counted != group)
			sample_tally_add(&row->tallies[MEASURE_CHILDREN][side], group);
		row->counted = group;
		if (level == leaf)
			sample_tally_add(&row->tallies[MEASURE_SELF][side], group);
	}
	sample_tally_add(&row_of(builder, side, group, leaves_only ? group->frames[leaf] : owner)
				  ->tallies[MEASURE_OWN][side],
			 group);
}

static bool is_script(const struct sample_diff_row *row)
{
	return row->function && sample_frame_of(row->function)->origin < ORIGIN_NATIVE;
}

/* The highest comes first: slower rows, faster ones, those within their noise, and mere callers. */
static int class_of(const struct builder *builder, const struct sample_diff_row *row)
{
	struct change own = row->changes[MEASURE_OWN];
	int direction = change_direction(own);

	if (own.base <= 0 && own.other <= 0)
		return 0;
	/* A runtime's idle threads are blocked for as long as the run lasts. */
	return (direction > 0	? 3
		: direction < 0 ? 2
				: 1) +
	       3 * (builder->kind != SAMPLE_ON_CPU && is_script(row));
}

static double rank_of(const struct report_options *options, struct change change)
{
	double amount = change_amount(change);

	if (options->sort_column != DIFF_COLUMN_CHANGE)
		return options->sort_column == DIFF_COLUMN_BASE ? change.base : change.other;
	if (options->diff_policy.percent)
		amount /= MAX(change.base, 1);
	return options->diff_policy.signed_order ? amount : fabs(amount);
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct sample_diff_row *a = *(void *const *)first, *b = *(void *const *)second;
	const struct builder *builder = context;
	const struct sample_diff *diff = builder->diff;
	const struct report_options *options = diff->options;
	int order = 0;

	if (options->sort_column == DIFF_COLUMN_CHANGE && !options->diff_policy.signed_order)
		order = COMPARE(class_of(builder, b), class_of(builder, a));
	for (enum sample_measure measure = 0; !order && measure < MEASURE_COUNT; measure++)
		order = COMPARE(rank_of(options, b->changes[measure]),
				rank_of(options, a->changes[measure]));
	for (unsigned i = 0; !order && i < diff->keys.count; i++)
		order = g_strcmp0(sample_diff_text(a, diff->keys.order[i]),
				  sample_diff_text(b, diff->keys.order[i]));
	return order;
}

static GPtrArray *rows_of(const struct sample_diff *diff, enum sample_kind kind)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(hash_row, rows_equal);
	struct builder builder = { diff, kind, by_key, g_ptr_array_new_with_free_func(g_free) };

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		POINTERS_FOREACH (const struct sample_group, group,
				  diff->pair->profiles[side]->groups) {
			if (group->first->kind == kind)
				add_group(&builder, side, group);
		}
	}
	POINTERS_FOREACH (struct sample_diff_row, row, builder.rows) {
		for (enum sample_measure measure = 0; measure < MEASURE_COUNT; measure++)
			row->changes[measure] =
				sample_pair_change(diff->pair, kind, row->tallies[measure]);
	}
	g_ptr_array_sort_with_data(builder.rows, compare_rows, &builder);
	return builder.rows;
}

struct error *sample_diff_new(const struct sample_pair *pair, const struct report_options *options,
			      struct sample_diff **out)
{
	struct sample_diff diff = { pair, .options = options };

	TRY(sample_keys_parse(options->sort_keys
				      ?: options->by_task ? "comm"
							  : "dso,symbol",
			      &diff.keys));
	if (diff.keys.set & (COLUMN(SAMPLE_KEY_PID) | COLUMN(SAMPLE_KEY_TID)))
		return error_hint(error_new("-s: two runs share no pid or tid to compare by"),
				  "use comm, dso or symbol");
	if (options->sample_layout.tree)
		return error_hint(error_new("a diff has no room for the trees of -g"),
				  "draw them with bputrace dump --diff");
	for (enum sample_kind kind = pair->profiles[0]->kind; kind < SAMPLE_KINDS; kind++) {
		if (sample_profile_has_kind(pair->profiles[0], kind) &&
		    sample_profile_has_kind(pair->profiles[1], kind))
			diff.rows[kind] = rows_of(&diff, kind);
	}
	*out = g_memdup2(&diff, sizeof(diff));
	return NULL;
}

void sample_diff_free(struct sample_diff *diff)
{
	if (!diff)
		return;
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
		g_clear_pointer(&diff->rows[kind], g_ptr_array_unref);
	g_free(diff);
}

static char *name_of(const struct sample_diff_row *row)
{
	const char *code = row->function ? function_label(row->function) : row->module;

	return code && row->comm ? g_strconcat(code, " in ", row->comm, NULL)
				 : g_strdup(code ?: row->comm);
}

struct error *sample_diff_judge(struct sample_diff *diff, struct threshold **out)
{
	struct sample_profile *const *profiles = diff->pair->profiles;
	enum sample_kind kind = profiles[0]->kind;
	const char *measure = kind != SAMPLE_ON_CPU		   ? "blocked time"
			      : diff->options->samples.no_children ? "self time"
								   : "own time";

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		if (!profiles[side]->sums[kind].count)
			return error_hint(
				error_new("--diff-threshold: %s shows no samples of %s to judge",
					  profiles[side]->directory, sample_kind_text(kind)),
				"loosen the filters, or record for longer");
	}
	*out = threshold_new(diff->options->diff_threshold.percent, measure, true,
			     diff->pair->scale);
	POINTERS_FOREACH (struct sample_diff_row, row, diff->rows[kind]) {
		struct change change = row->changes[MEASURE_OWN];
		g_autofree char *name = name_of(row);

		row->regressed = threshold_judge(*out, name, change,
						 change_amount(change) /
							 MAX(profiles[0]->sums[kind].weight_ns, 1));
	}
	return NULL;
}

unsigned sample_diff_gaps(const struct sample_diff *diff)
{
	unsigned gaps =
		gaps_of_samples(diff->pair->profiles[0]) | gaps_of_samples(diff->pair->profiles[1]);

	/* A broken callchain lacks only callers, so it does not affect self time. */
	return gaps & ~(diff->options->samples.no_children ? GAP_BROKEN_CHAINS : 0);
}
