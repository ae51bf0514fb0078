#include "user/view/text/sample_diff_text.h"

#include <inttypes.h>
#include <math.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"

#define FIGURE_WIDTH 12
#define PERCENT_WIDTH 9
#define VERDICT_WIDTH 7

static const char *const side_names[] = { "Base", "Other" };

static const char *verdict_of(const struct sample_diff_row *row)
{
	int direction = change_direction(row->changes[MEASURE_OWN]);

	return direction > 0 ? "slower" : direction < 0 ? "faster" : NULL;
}

static bool is_shown(const struct sample_diff *diff, enum sample_kind kind,
		     const struct sample_diff_row *row)
{
	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		if (100.0 * row->tallies[MEASURE_CHILDREN][side].weight_ns >=
		    diff->options->sample_layout.percent_limit *
			    MAX(diff->pair->profiles[side]->sums[kind].weight_ns, 1))
			return true;
	}
	return row->regressed;
}

/* Takes the text. */
static void print_figure(struct output *output, int width, char *text)
{
	output_printf(output, "%*s", width, text);
	g_free(text);
}

static char *time_cell(const struct sample_diff *diff, double ns)
{
	return diff->options->sample_layout.raw_period ? g_strdup_printf("%.0f", ns)
						       : scaled_time_text(ns);
}

static char *change_cell(const struct sample_diff *diff, struct change change)
{
	return diff->options->sample_layout.raw_period
		       ? g_strdup_printf("%+lld", llround(change_amount(change)))
		       : change_amount_text(change);
}

static void print_figures(struct output *output, const struct sample_diff *diff,
			  const struct sample_diff_row *row)
{
	struct change own = row->changes[MEASURE_OWN];

	if (verdict_of(row))
		output_color(output, change_direction(own) > 0 ? ANSI_RED : ANSI_BLUE);
	output_printf(output, "%-*s", VERDICT_WIDTH, verdict_of(row) ?: "");
	print_figure(output, FIGURE_WIDTH, change_cell(diff, own));
	print_figure(output, PERCENT_WIDTH, change_percent_text(own));
	if (verdict_of(row))
		output_color(output, ANSI_RESET);
	print_figure(output, FIGURE_WIDTH, time_cell(diff, own.noise));
	print_figure(output, FIGURE_WIDTH, time_cell(diff, own.base));
	print_figure(output, FIGURE_WIDTH, time_cell(diff, own.other));
	if (!diff->options->samples.no_children)
		print_figure(output, FIGURE_WIDTH + 1,
			     change_cell(diff, row->changes[MEASURE_CHILDREN]));
	if (diff->options->sample_layout.counts)
		print_figure(output, FIGURE_WIDTH + 1,
			     g_strdup_printf("%" PRIu64 "/%" PRIu64,
					     row->tallies[MEASURE_OWN][0].count,
					     row->tallies[MEASURE_OWN][1].count));
}

static void print_titles(struct output *output, const struct sample_diff *diff)
{
	bool no_children = diff->options->samples.no_children;

	output_printf(output, "%-*s%*s%*s%*s%*s%*s", VERDICT_WIDTH, "Verdict", FIGURE_WIDTH,
		      no_children ? "Self change" : "Own change", PERCENT_WIDTH, "Percent",
		      FIGURE_WIDTH, "Noise", FIGURE_WIDTH, side_names[0], FIGURE_WIDTH,
		      side_names[1]);
	if (!no_children)
		output_printf(output, "%*s", FIGURE_WIDTH + 1, "Children");
	if (diff->options->sample_layout.counts)
		output_printf(output, "%*s", FIGURE_WIDTH + 1, "Samples");
}

/* For a NULL row it gives the title. */
static const char *key_cell(const struct sample_diff_row *row, enum sample_key key)
{
	return row ? sample_diff_text(row, key) : sample_key_columns[key].title;
}

static void print_keys(struct output *output, const struct sample_keys *keys,
		       const struct sample_diff_row *row, const long *widths)
{
	for (unsigned i = 0; i < keys->count; i++) {
		const char *text = key_cell(row, keys->order[i]);

		output_printf(output, "  %s", text);
		if (i + 1 < keys->count)
			output_repeat(output, ' ', widths[i] - g_utf8_strlen(text, -1));
	}
	output_char(output, '\n');
}

static void widen(long *widths, const struct sample_keys *keys, const struct sample_diff_row *row)
{
	for (unsigned i = 0; i < keys->count; i++)
		widths[i] = MAX(widths[i], g_utf8_strlen(key_cell(row, keys->order[i]), -1));
}

static void print_table(struct output *output, const struct sample_diff *diff,
			enum sample_kind kind)
{
	long widths[SAMPLE_KEY_COUNT] = { 0 };

	widen(widths, &diff->keys, NULL);
	POINTERS_FOREACH (const struct sample_diff_row, row, diff->rows[kind]) {
		if (is_shown(diff, kind, row))
			widen(widths, &diff->keys, row);
	}
	print_titles(output, diff);
	print_keys(output, &diff->keys, NULL, widths);
	POINTERS_FOREACH (const struct sample_diff_row, row, diff->rows[kind]) {
		if (!is_shown(diff, kind, row))
			continue;
		print_figures(output, diff, row);
		print_keys(output, &diff->keys, row, widths);
	}
}

static const char *event_name(const struct sample_diff *diff, enum sample_kind kind)
{
	return kind == SAMPLE_ON_CPU ? diff->pair->profiles[0]->recording->event
				     : sample_kind_name(kind);
}

static void print_heading(struct output *output, const struct sample_diff *diff,
			  enum sample_kind kind)
{
	output_printf(output, "\nEvent: %s\n", event_name(diff, kind));
	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		const struct sample_profile *profile = diff->pair->profiles[side];
		g_autofree char *time = scaled_time_text(profile->sums[kind].weight_ns);

		output_printf(output, "%s: %s in %" PRIu64 " samples", side_names[side], time,
			      profile->sums[kind].count);
		if (kind == SAMPLE_ON_CPU)
			output_printf(output, " at %u Hz", profile->recording->frequency);
		output_char(output, '\n');
	}
	output_char(output, '\n');
}

static void print_text(const struct sample_diff *diff, struct output *output)
{
	g_autofree char *scale = scale_describe(diff->pair->scale, diff->options->diff_directory);

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		const struct sample_profile *profile = diff->pair->profiles[side];
		g_autofree char *directory = text_printable(profile->directory);
		g_autofree char *caveat = sample_profile_caveat(profile);

		damage_print(output, profile->reader, 0);
		output_printf(output, "%s: %s (from %s)\n", side_names[side], directory,
			      reader_info(profile->reader, "cmdline") ?: "an unknown command");
		if (caveat)
			output_printf(output, "  %s\n", caveat);
	}
	output_printf(output, "Scale: %s\n", scale);
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
		if (!diff->rows[kind])
			continue;
		print_heading(output, diff, kind);
		print_table(output, diff, kind);
	}
}

static void put_measure(struct record_writer *writer, const struct sample_diff_row *row,
			enum sample_measure measure, const char *name)
{
	g_autofree char *base = g_strdup_printf("base_%s_ns", name);
	g_autofree char *other = g_strdup_printf("other_%s_ns", name);
	g_autofree char *change = g_strdup_printf("change_%s_ns", name);

	record_put_number(writer, base, row->tallies[measure][DIFF_COLUMN_BASE].weight_ns);
	record_put_number(writer, other, row->tallies[measure][DIFF_COLUMN_OTHER].weight_ns);
	record_put_change(writer, change, llround(change_amount(row->changes[measure])));
}

static void put_row(struct record_writer *writer, const struct sample_diff *diff,
		    enum sample_kind kind, const struct sample_diff_row *row)
{
	record_put_text(writer, "event", event_name(diff, kind));
	for (unsigned i = 0; i < diff->keys.count; i++)
		record_put_text(writer, sample_key_columns[diff->keys.order[i]].name,
				sample_diff_text(row, diff->keys.order[i]));
	if (diff->keys.set & COLUMN(SAMPLE_KEY_SYMBOL))
		record_put_text(writer, "base_symbol",
				row->base_function ? function_label(row->base_function) : NULL);
	record_put_text(writer, "verdict", verdict_of(row));
	if (!diff->options->samples.no_children) {
		put_measure(writer, row, MEASURE_OWN, "own");
		put_measure(writer, row, MEASURE_CHILDREN, "children");
	}
	put_measure(writer, row, MEASURE_SELF, "self");
	record_put_number(writer, "noise_ns", llround(row->changes[MEASURE_OWN].noise));
	record_put_number(writer, "base_samples", row->tallies[MEASURE_OWN][0].count);
	record_put_number(writer, "other_samples", row->tallies[MEASURE_OWN][1].count);
	record_put_real(writer, "scale", diff->pair->scale.factor);
	gaps_put(writer, sample_diff_gaps(diff));
	if (diff->options->diff_threshold.is_set)
		record_put_flag(writer, "regressed", row->regressed);
	record_end(writer);
}

static void print_records(const struct sample_diff *diff, struct output *output)
{
	struct record_writer writer = records_begin(output, diff->options->format);
	const struct sample_diff_row empty = { 0 };

	if (writer.titles_only)
		put_row(&writer, diff, SAMPLE_ON_CPU, &empty);
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
		if (!diff->rows[kind])
			continue;
		POINTERS_FOREACH (const struct sample_diff_row, row, diff->rows[kind]) {
			if (is_shown(diff, kind, row))
				put_row(&writer, diff, kind, row);
		}
	}
	/* Damaged traces with no samples get one empty row, to carry the caveat. */
	if (writer.records == !writer.json && (sample_diff_gaps(diff) & GAP_DAMAGE))
		put_row(&writer, diff, diff->pair->profiles[0]->kind, &empty);
	records_end(&writer);
}

void sample_diff_print(const struct sample_diff *diff, struct output *output)
{
	if (diff->options->format >= REPORT_FORMAT_JSON)
		print_records(diff, output);
	else
		print_text(diff, output);
}

void sample_diff_warn(const struct sample_diff *diff)
{
	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		const struct sample_profile *profile = diff->pair->profiles[side];

		if (diff->options->format >= REPORT_FORMAT_JSON)
			sample_profile_warn(profile);
		if (profile->recording->off_cpu && !diff->rows[SAMPLE_OFF_CPU])
			notice("only %s has time off the CPU, so that is not compared",
			       profile->directory);
	}
}
