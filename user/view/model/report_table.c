#include "user/view/model/report_table.h"

#include <math.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/trace/common/call_times.h"
#include "user/view/model/overhead.h"
#include "user/view/model/row_pairs.h"

#define TASK_FIELDS                                                        \
	(COLUMN(REPORT_TOTAL) | COLUMN(REPORT_SELF) | COLUMN(REPORT_TID) | \
	 COLUMN(REPORT_TASK_CALLS))
#define UFTRACE_FIELDS (COLUMN(REPORT_P50) - 1)
#define MEASURED_FIELDS ((COLUMN(REPORT_OVERHEAD) - 1) & ~REPORT_DEVIATIONS)
/* An average and the two fields after it, which are the minimum and the maximum. */
#define SPREAD_FIELDS(average) (COLUMN(average) * 7)

const struct column report_columns[] = {
	[REPORT_TOTAL] = { "total", NULL, "Total time" },
	[REPORT_TOTAL_AVG] = { "total-avg", NULL, "Total avg" },
	[REPORT_TOTAL_MIN] = { "total-min", NULL, "Total min" },
	[REPORT_TOTAL_MAX] = { "total-max", NULL, "Total max" },
	[REPORT_SELF] = { "self", NULL, "Self time" },
	[REPORT_SELF_AVG] = { "self-avg", NULL, "Self avg" },
	[REPORT_SELF_MIN] = { "self-min", NULL, "Self min" },
	[REPORT_SELF_MAX] = { "self-max", NULL, "Self max" },
	[REPORT_CALLS] = { "call", "calls", "Calls" },
	[REPORT_SIZE] = { "size", NULL, "Size" },
	[REPORT_TOTAL_STDV] = { "total-stdv", NULL, "Total stdv" },
	[REPORT_SELF_STDV] = { "self-stdv", NULL, "Self stdv" },
	[REPORT_P50] = { "p50", "total-p50", "Total p50" },
	[REPORT_P90] = { "p90", "total-p90", "Total p90" },
	[REPORT_P99] = { "p99", "total-p99", "Total p99" },
	[REPORT_ON_CPU] = { "on-cpu", "oncpu", "On CPU" },
	[REPORT_OFF_CPU] = { "off-cpu", "offcpu", "Off CPU" },
	[REPORT_OVERHEAD] = { "overhead", NULL, "Overhead" },
	[REPORT_TID] = { "tid", NULL, "TID" },
	[REPORT_TASK_CALLS] = { "func", NULL, "Num funcs" },
};

bool report_field_is_time(enum report_field field)
{
	return field < REPORT_CALLS || (field >= REPORT_P50 && field < REPORT_TID);
}

/* The average that --avg-total or --avg-self asks for, else REPORT_TOTAL. */
static enum report_field leading_field(const struct report_options *options)
{
	if (options->fields || options->by_task)
		return REPORT_TOTAL;
	if (options->avg_total)
		return REPORT_TOTAL_AVG;
	return options->avg_self ? REPORT_SELF_AVG : REPORT_TOTAL;
}

static enum report_field deviation_from(enum report_field average)
{
	return average == REPORT_TOTAL_AVG ? REPORT_TOTAL_STDV : REPORT_SELF_STDV;
}

static struct column_choice choice_for(const struct report_options *options)
{
	struct column_choice choice = { report_columns, REPORT_FUNCTION_FIELDS, REPORT_USUAL_FIELDS,
					UFTRACE_FIELDS };

	if (options->by_task)
		return (struct column_choice){ report_columns, TASK_FIELDS, TASK_FIELDS,
					       TASK_FIELDS };
	if (options->format >= REPORT_FORMAT_JSON)
		choice.initial = choice.all = MEASURED_FIELDS;
	if (leading_field(options) != REPORT_TOTAL)
		choice.initial = SPREAD_FIELDS(leading_field(options));
	/* A diff has no deviations, and JSON and CSV have them only if -f names them. */
	if (options->diff_directory) {
		choice.allowed &= ~REPORT_DEVIATIONS;
		choice.all &= ~REPORT_DEVIATIONS;
	} else if (leading_field(options) != REPORT_TOTAL && options->format < REPORT_FORMAT_JSON) {
		choice.initial |= COLUMN(deviation_from(leading_field(options)));
	}
	return choice;
}

static int find_sort_key(const struct report_options *options, const char *name)
{
	static const char *const spread[] = { "avg", "min", "max" };
	struct column_choice choice = choice_for(options);
	int average = leading_field(options);

	for (int i = 0; average != REPORT_TOTAL && i < (int)G_N_ELEMENTS(spread); i++) {
		if (g_str_equal(name, spread[i]))
			return average + i;
	}
	if (average != REPORT_TOTAL && g_str_equal(name, "stdv"))
		name = report_columns[deviation_from(average)].name;
	if (g_str_equal(name, options->by_task ? "name" : "func"))
		return REPORT_NAME;
	return columns_find(&choice, name);
}

static struct error *parse_sort_keys(const struct report_options *options, GArray *keys)
{
	g_auto(GStrv) names = g_strsplit(options->sort_keys ?: "", ",", -1);

	for (char **name = names; *name; name++) {
		int key = find_sort_key(options, g_strstrip(*name));

		if (key >= 0) {
			g_array_append_val(keys, key);
		} else if (**name) {
			struct column_choice choice = choice_for(options);
			g_autofree char *list = columns_list(&choice);

			return error_hint(error_new("-s: '%s' is not a sort key here", *name),
					  "use %s or %s", list, options->by_task ? "name" : "func");
		}
	}
	if (!keys->len)
		g_array_append_vals(keys, &(enum report_field){ leading_field(options) }, 1);
	return NULL;
}

struct error *report_table_new(const struct report_options *options, struct report_table **out)
{
	AUTO(report_table) struct report_table *table = g_new0(struct report_table, 1);
	struct column_choice choice = choice_for(options);

	table->options = options;
	table->sort_keys = ARRAY_NEW(enum report_field);
	table->rows = ARRAY_NEW(struct report_row);
	if (options->avg_total && options->avg_self)
		return error_hint(error_new("--avg-total and --avg-self exclude each other"),
				  "use -f total-avg,self-avg to see both");
	if ((options->avg_total || options->avg_self) && leading_field(options) == REPORT_TOTAL)
		notice("--avg-total and --avg-self have no effect with -f or --task");
	TRY(columns_parse(&choice, options->fields, &table->fields));
	TRY(parse_sort_keys(options, table->sort_keys));
	*out = TAKE(table);
	return NULL;
}

void report_table_free(struct report_table *table)
{
	if (!table)
		return;
	g_array_unref(table->sort_keys);
	g_array_unref(table->rows);
	g_free(table);
}

unsigned report_table_used_fields(const struct report_table *table)
{
	unsigned fields = table->fields;

	ARRAY_FOREACH (enum report_field, key, table->sort_keys)
		fields |= COLUMN(*key);
	return fields;
}

static uint64_t overhead_of(const struct function_row *row, const struct reader *reader)
{
	uint64_t ns;

	if (reader_has_record_costs(reader))
		return row->overhead_ns;
	/* An older trace keeps the figure that it was first shown with. */
	if (__builtin_mul_overflow(row->calls_beneath, reader_cost(reader).per_call_ns, &ns))
		return UINT64_MAX;
	return ns;
}

static uint64_t relative_deviation(uint64_t sum_ns, double squares, uint64_t calls)
{
	double mean = (double)sum_ns / calls, variance = squares / calls - mean * mean;

	return variance > 0 && sum_ns ? llround(STDV_SCALE * sqrt(variance) / mean) : 0;
}

static void set_function_values(uint64_t *values, const struct function_row *row,
				uint64_t overhead_ns)
{
	values[REPORT_TOTAL] = row->total_ns;
	values[REPORT_TOTAL_AVG] = row->all_calls_ns / row->calls;
	values[REPORT_TOTAL_MIN] = row->total.min_ns;
	values[REPORT_TOTAL_MAX] = row->total.max_ns;
	values[REPORT_SELF] = row->self_ns;
	values[REPORT_SELF_AVG] = row->self_ns / row->calls;
	values[REPORT_SELF_MIN] = row->self.min_ns;
	values[REPORT_SELF_MAX] = row->self.max_ns;
	values[REPORT_CALLS] = row->calls;
	values[REPORT_SIZE] = row->function->size;
	values[REPORT_TOTAL_STDV] =
		relative_deviation(row->all_calls_ns, row->total_squares, row->calls);
	values[REPORT_SELF_STDV] = relative_deviation(row->self_ns, row->self_squares, row->calls);
	values[REPORT_P50] = function_row_percentile(row, 50);
	values[REPORT_P90] = function_row_percentile(row, 90);
	values[REPORT_P99] = function_row_percentile(row, 99);
	/* A thread's switches are recorded only within calls. */
	if (row->function->kind == FUNCTION_SPAN)
		return;
	values[REPORT_ON_CPU] = row->total_ns - row->off_cpu_ns;
	values[REPORT_OFF_CPU] = row->off_cpu_ns;
	values[REPORT_OVERHEAD] = MIN(overhead_ns, values[REPORT_ON_CPU]);
}

static void add_side(struct report_row *row, const struct function_row *source,
		     const struct summary *summary, enum diff_column side)
{
	if (!source)
		return;
	if (!row->function || (!row->place && function_place(source->function))) {
		row->name = source->function->name;
		row->function = source->function;
		row->place = function_place(source->function);
	}
	row->sources[side] = source;
	row->gaps |= source->gaps;
	row->unwatched_ns[side] = source->unwatched_ns;
	row->overhead_ns[side] = source->overhead_ns;
	row->has_callees[side] = source->calls_beneath;
	set_function_values(row->values[side], source, overhead_of(source, summary->reader));
}

/* A trace may lack a function only because it did not watch it. */
static void add_missing_side(struct report_row *row, const struct summary *summary,
			     enum diff_column side)
{
	row->unwatched_ns[side] = trace_coverage_unwatched_ns(summary->coverage, row->function);
	row->gaps |= row->unwatched_ns[side] ? GAP_PART_WATCHED : 0;
}

static void add_functions(struct report_table *table, const struct summary *base,
			  const struct summary *other)
{
	g_autoptr(GArray) pairs = row_pairs_new(base->functions, other ? other->functions : NULL);

	ARRAY_FOREACH (const struct row_pair, pair, pairs) {
		struct report_row row = { .gaps = table->gaps };

		add_side(&row, pair->base, base, DIFF_COLUMN_BASE);
		if (other)
			add_side(&row, pair->other, other, DIFF_COLUMN_OTHER);
		if (other && row.function && !(pair->base && pair->other))
			add_missing_side(&row, pair->base ? other : base,
					 pair->base ? DIFF_COLUMN_OTHER : DIFF_COLUMN_BASE);
		g_array_append_val(table->rows, row);
	}
}

static void add_tasks(GArray *rows, const struct summary *summary)
{
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(summary->reader, i)); i++) {
		const struct task_row *source = task_stats_row(summary->tasks, task);
		struct report_row row = { .name = task->name,
					  .overhead_ns = { source->overhead_ns },
					  .gaps = summary->gaps | source->gaps };
		uint64_t *values = row.values[DIFF_COLUMN_BASE];

		values[REPORT_TOTAL] = source->total_ns;
		values[REPORT_SELF] =
			time_excess(source->total_ns - source->off_cpu_ns, source->overhead_ns);
		values[REPORT_TID] = task->tid;
		values[REPORT_TASK_CALLS] = source->calls;
		if (source->calls)
			g_array_append_val(rows, row);
	}
}

bool report_row_is_mostly_overhead(const struct report_row *row, enum diff_column side)
{
	return is_mostly_overhead(row->values[side][REPORT_TOTAL], row->overhead_ns[side]);
}

unsigned report_row_overhead(const struct report_row *row, enum diff_column side)
{
	uint64_t overhead = row->values[side][REPORT_OVERHEAD],
		 on_cpu = row->values[side][REPORT_ON_CPU];

	return row->has_callees[side] && is_mostly_overhead(on_cpu, overhead)
		       ? lround(100.0 * overhead / on_cpu)
		       : 0;
}

static double change_between(uint64_t base, uint64_t other, bool percent)
{
	double change = (int64_t)(other - base);

	if (!percent)
		return change;
	return base ? 100 * change / base : 0;
}

double report_row_change(const struct report_row *row, enum report_field field, bool percent)
{
	return change_between(row->values[DIFF_COLUMN_BASE][field],
			      row->values[DIFF_COLUMN_OTHER][field], percent);
}

/* A total ranks without its overhead, or whatever makes the most calls would come first. */
static uint64_t rank_of(const struct report_row *row, enum diff_column side, enum report_field key)
{
	return row->values[side][key] - (key == REPORT_TOTAL ? row->overhead_ns[side] : 0);
}

static double change_in_rank(const struct report_row *row, enum report_field key, bool percent)
{
	return change_between(rank_of(row, DIFF_COLUMN_BASE, key),
			      rank_of(row, DIFF_COLUMN_OTHER, key), percent);
}

/* Returns a negative number if `a` comes first. */
static int compare_by(const struct report_options *options, enum report_field key,
		      const struct report_row *a, const struct report_row *b)
{
	enum diff_column column = options->diff_directory ? options->sort_column : DIFF_COLUMN_BASE;

	if (key == REPORT_NAME)
		return strcmp(a->name, b->name) ?: g_strcmp0(a->place, b->place);
	if (key == REPORT_TID)
		return COMPARE(a->values[DIFF_COLUMN_BASE][key], b->values[DIFF_COLUMN_BASE][key]);
	if (column != DIFF_COLUMN_CHANGE)
		return COMPARE(rank_of(b, column, key), rank_of(a, column, key));
	double change_a = change_in_rank(a, key, options->diff_policy.percent);
	double change_b = change_in_rank(b, key, options->diff_policy.percent);

	if (options->diff_policy.signed_order)
		return COMPARE(change_b, change_a);
	return COMPARE(fabs(change_b), fabs(change_a));
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct report_row *a = first, *b = second;
	const struct report_table *table = context;

	ARRAY_FOREACH (enum report_field, key, table->sort_keys) {
		int order = compare_by(table->options, *key, a, b);

		if (order)
			return order;
	}
	/* In a diff, functions that the base lacks come last among equals. */
	return COMPARE(!a->values[DIFF_COLUMN_BASE][REPORT_CALLS],
		       !b->values[DIFF_COLUMN_BASE][REPORT_CALLS])
		       ?: compare_by(table->options,
				     table->options->by_task ? REPORT_TID : REPORT_NAME, a, b);
}

void report_table_fill(struct report_table *table, const struct summary *base,
		       const struct summary *other)
{
	/* JSON and CSV include the overhead by default, if the trace has an estimate of it. */
	if (table->options->format >= REPORT_FORMAT_JSON && table->fields == MEASURED_FIELDS &&
	    reader_cost(base->reader).per_call_ns)
		table->fields |= COLUMN(REPORT_OVERHEAD);
	table->recorded_ns[DIFF_COLUMN_BASE] = trace_coverage_recorded_ns(base->coverage);
	table->recorded_ns[DIFF_COLUMN_OTHER] =
		other ? trace_coverage_recorded_ns(other->coverage) : 0;
	table->has_record_costs = reader_has_record_costs(base->reader) ||
				  (other && reader_has_record_costs(other->reader));
	table->gaps = base->gaps | (other ? other->gaps : 0);
	if (table->options->by_task)
		add_tasks(table->rows, base);
	else
		add_functions(table, base, other);
	g_array_sort_with_data(table->rows, compare_rows, table);
}

void report_table_sort_by(struct report_table *table, enum report_field key)
{
	g_array_set_size(table->sort_keys, 0);
	g_array_append_val(table->sort_keys, key);
	g_array_sort_with_data(table->rows, compare_rows, table);
}
