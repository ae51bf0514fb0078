#include "user/view/text/sample_report.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/sample_tree.h"

#define COLUMNS_MAX (3 + SAMPLE_KEY_COUNT)
#define COLUMN_GAP 2

struct sample_report {
	const struct sample_profile *profile;
	const struct sample_layout *layout;
	enum report_format format;
	bool no_children;
	unsigned gaps;
	struct sample_keys keys;
	GPtrArray *rows[SAMPLE_KINDS]; /* NULL for a kind that is not shown */
};

struct error *sample_report_check(const struct report_options *options)
{
	const char *option = options->histogram_function ? "--hist"
			     : options->fields		 ? "-f"
			     : options->avg_total	 ? "--avg-total"
			     : options->avg_self	 ? "--avg-self"
							 : NULL;

	if (option)
		return error_hint(
			error_new("%s is for calls, and this report is of samples", option),
			"leave it out, or record calls with -F");
	if (options->sample_layout.tree && options->format >= REPORT_FORMAT_JSON)
		return error_hint(error_new("JSON and CSV have no room for the trees of -g"),
				  "export the stacks with bputrace dump --flame-graph or --pprof");
	return NULL;
}

static GPtrArray *rows_of(const struct sample_report *report, enum sample_kind kind)
{
	const struct sample_profile *profile = report->profile;
	GPtrArray *rows = sample_table_rows(profile, kind, &report->keys, !report->no_children);

	while (rows->len &&
	       percent_of(((struct sample_row *)rows->pdata[rows->len - 1])->children_ns,
			  profile->sums[kind].weight_ns) < report->layout->percent_limit)
		g_ptr_array_set_size(rows, rows->len - 1);
	return rows;
}

struct error *sample_report_new(const struct sample_profile *profile,
				const struct report_options *options, struct sample_report **out)
{
	struct sample_report report = { profile, &options->sample_layout, .format = options->format,
					.no_children = options->samples.no_children };

	/* A broken callchain lacks only callers, so it does not affect self time. */
	report.gaps = gaps_of_samples(profile) & ~(report.no_children ? GAP_BROKEN_CHAINS : 0);
	TRY(sample_report_check(options));
	TRY(sample_keys_parse(options->sort_keys
				      ?: options->by_task ? "comm,pid,tid"
							  : NULL,
			      &report.keys));
	if (report.layout->tree && !(report.keys.set & COLUMN(SAMPLE_KEY_SYMBOL)))
		return error_hint(
			error_new(
				"-g draws a tree for each symbol, and the rows are not by symbol"),
			"add symbol to the keys of --sort");
	for (enum sample_kind kind = profile->kind; kind < SAMPLE_KINDS; kind++)
		report.rows[kind] =
			sample_profile_has_kind(profile, kind) ? rows_of(&report, kind) : NULL;
	*out = g_memdup2(&report, sizeof(report));
	return NULL;
}

void sample_report_free(struct sample_report *report)
{
	if (!report)
		return;
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
		g_clear_pointer(&report->rows[kind], g_ptr_array_unref);
	g_free(report);
}

static char *weight_cell(const struct sample_report *report, enum sample_kind kind, uint64_t ns)
{
	if (report->layout->raw_period)
		return g_strdup_printf("%" PRIu64, ns);
	return g_strdup_printf("%.2f%%", percent_of(ns, report->profile->sums[kind].weight_ns));
}

/* The cells of a row, or for NULL the titles. */
static GPtrArray *cells_of(const struct sample_report *report, enum sample_kind kind,
			   const struct sample_row *row)
{
	const struct sample_layout *layout = report->layout;
	GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);

	if (!report->no_children)
		g_ptr_array_add(cells, row ? weight_cell(report, kind, row->children_ns)
					   : g_strdup("Children"));
	g_ptr_array_add(cells, row ? weight_cell(report, kind, row->self.weight_ns)
				   : g_strdup(report->no_children ? "Overhead" : "Self"));
	if (layout->counts)
		g_ptr_array_add(cells, row ? g_strdup_printf("%" PRIu64, row->self.count)
					   : g_strdup("Sample"));
	for (unsigned i = 0; i < report->keys.count; i++) {
		enum sample_key key = report->keys.order[i];

		if (!row)
			g_ptr_array_add(cells, g_strdup(sample_key_columns[key].title));
		else if (row->texts[key])
			g_ptr_array_add(cells, g_strdup(row->texts[key]));
		else
			g_ptr_array_add(cells, g_strdup_printf("%d", row->ids[key]));
	}
	return cells;
}

static void print_cells(struct output *output, const GPtrArray *cells, const size_t *widths)
{
	for (unsigned i = 0; i < cells->len; i++) {
		output_text(output, cells->pdata[i]);
		if (i + 1 < cells->len)
			output_repeat(output, ' ',
				      widths[i] - g_utf8_strlen(cells->pdata[i], -1) + COLUMN_GAP);
	}
	output_char(output, '\n');
}

static void print_table(const struct sample_report *report, enum sample_kind kind,
			struct output *output)
{
	const GPtrArray *rows = report->rows[kind];
	g_autoptr(GPtrArray) lines =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	size_t widths[COLUMNS_MAX] = { 0 };

	g_ptr_array_add(lines, cells_of(report, kind, NULL));
	POINTERS_FOREACH (const struct sample_row, row, rows)
		g_ptr_array_add(lines, cells_of(report, kind, row));
	POINTERS_FOREACH (const GPtrArray, cells, lines) {
		for (unsigned i = 0; i < cells->len; i++)
			widths[i] = MAX(widths[i], (size_t)g_utf8_strlen(cells->pdata[i], -1));
	}
	print_cells(output, lines->pdata[0], widths);
	for (unsigned i = 0; i < rows->len && !output->stopped; i++) {
		print_cells(output, lines->pdata[i + 1], widths);
		if (report->layout->tree)
			sample_tree_print(output, rows->pdata[i], report->layout,
					  report->profile->listed);
	}
}

static const char *event_name(const struct sample_profile *profile, enum sample_kind kind)
{
	return kind == SAMPLE_ON_CPU ? profile->recording->event : sample_kind_name(kind);
}

static void print_heading(const struct sample_profile *profile, enum sample_kind kind,
			  struct output *output)
{
	const struct sample_sum *sum = &profile->sums[kind];
	g_autofree char *share = sample_share_text(*sum, profile->unfiltered[kind]);

	output_printf(output, "Event: %s", event_name(profile, kind));
	if (kind == SAMPLE_ON_CPU)
		output_printf(output, " (%u Hz)", profile->recording->frequency);
	output_text(output, kind == SAMPLE_RUNNABLE ? " (waiting for a CPU)\n" : "\n");
	if (share)
		output_printf(output, "Filtered: %s\n", share);
	output_printf(
		output,
		"Samples: %" PRIu64 "\nError Callchains: %" PRIu64 ", %.2f%%\n%s: %" PRIu64 "\n\n",
		sum->count, profile->broken[kind], percent_of(profile->broken[kind], sum->count),
		kind == SAMPLE_ON_CPU ? "Event count" : "Time in ns", sum->weight_ns);
}

static void print_text(const struct sample_report *report, struct output *output)
{
	const struct sample_profile *profile = report->profile;

	damage_print(output, profile->reader, 0);
	output_printf(output, "Cmdline: %s\nArch: %s\n",
		      reader_info(profile->reader, "cmdline") ?: "", profile->recording->cpu);
	if (profile->recording->flags & SAMPLED_IN_TURNS)
		output_text(output, "Scope: " ONLY_TURNS_SAMPLED "\n");
	if (profile->lost)
		output_printf(output, "Lost samples: %" PRIu64 "\n", profile->lost);
	for (enum sample_kind kind = profile->kind; kind < SAMPLE_KINDS; kind++) {
		if (!report->rows[kind])
			continue;
		if (kind != profile->kind)
			output_char(output, '\n');
		print_heading(profile, kind, output);
		print_table(report, kind, output);
	}
}

static void put_row(struct record_writer *writer, const struct sample_report *report,
		    enum sample_kind kind, const struct sample_row *row)
{
	const struct sample_profile *profile = report->profile;

	record_put_text(writer, "event", event_name(profile, kind));
	if (!report->no_children)
		record_put_number(writer, "children_ns", row->children_ns);
	record_put_number(writer, "self_ns", row->self.weight_ns);
	record_put_number(writer, "samples", row->self.count);
	for (unsigned i = 0; i < report->keys.count; i++) {
		enum sample_key key = report->keys.order[i];

		if (row->texts[key])
			record_put_text(writer, sample_key_columns[key].name, row->texts[key]);
		else
			record_put_number(writer, sample_key_columns[key].name, row->ids[key]);
	}
	gaps_put(writer, report->gaps);
	if (sample_profile_is_filtered(profile)) {
		record_put_number(writer, "kept_samples", profile->sums[kind].count);
		record_put_number(writer, "all_samples", profile->unfiltered[kind].count);
		record_put_number(writer, "kept_ns", profile->sums[kind].weight_ns);
		record_put_number(writer, "all_ns", profile->unfiltered[kind].weight_ns);
	}
	record_end(writer);
}

static void print_records(const struct sample_report *report, struct output *output)
{
	struct record_writer writer = records_begin(output, report->format);

	if (writer.titles_only)
		put_row(&writer, report, SAMPLE_ON_CPU, &(struct sample_row){ 0 });
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
		if (!report->rows[kind])
			continue;
		POINTERS_FOREACH (const struct sample_row, row, report->rows[kind])
			put_row(&writer, report, kind, row);
	}
	/* A damaged trace with no samples gets one empty row, to carry the caveat. */
	if (writer.records == !writer.json && (report->gaps & GAP_DAMAGE))
		put_row(&writer, report, report->profile->kind, &(struct sample_row){ 0 });
	records_end(&writer);
}

void sample_report_print(const struct sample_report *report, struct output *output)
{
	if (report->format >= REPORT_FORMAT_JSON)
		print_records(report, output);
	else
		print_text(report, output);
}

unsigned sample_report_gaps(const struct sample_report *report)
{
	return report->gaps;
}

void sample_report_warn(const struct sample_report *report)
{
	if (report->format >= REPORT_FORMAT_JSON)
		sample_profile_warn(report->profile);
}
