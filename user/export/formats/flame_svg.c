/*
 * A flame graph as one SVG file, as wide as the window that shows it. It hangs from its roots, so
 * that it opens on frames however deep the deepest stack is.
 */
#include <inttypes.h>
#include <math.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/export/flame_layout.h"
#include "user/export/formats/formats.h"
#include "user/view/model/overhead.h"
#include "user/view/output/format.h"

#define FRAMES_MAX 10000
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 52
#define LEGEND_HEIGHT 20
#define SWATCH_WIDTH 130
#define UNCHANGED_COLOR "#e6e8ec"
#define ONLY_IN_BASE_COLOR "#cbb8e8"

EMBED_TEXT(flame_svg_script, "user/export/formats/flame_svg.js");

struct picture {
	struct output *output;
	struct call_graph *graph;
	const char *title;
	const char *subtitle;
	char **caveats;
	bool is_sampled;
	const GArray *paths; /* of a diff: struct path_diff, by id */
};

static void write_xml_text(struct output *output, const char *text)
{
	g_autoptr(GString) allowed = g_string_new(text);

	/* U+FFFE and U+FFFF are valid UTF-8, but XML cannot hold them in any form. */
	g_string_replace(allowed, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
	g_string_replace(allowed, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
	g_autofree char *escaped = g_markup_escape_text(allowed->str, allowed->len);

	output_text(output, escaped);
}

/* Red for growth and blue for shrinkage, at their deepest from twice or half the time on. */
static char *change_color(struct change change)
{
	double depth =
		MIN(2 * fabs(change_amount(change)) / MAX(MAX(change.base, change.other), 1), 1);

	if (!change_direction(change))
		return g_strdup(UNCHANGED_COLOR);
	return g_strdup_printf("hsl(%d,85%%,%.0f%%)", change_direction(change) > 0 ? 4 : 212,
			       93 - 27 * depth);
}

static void write_swatch(struct output *output, unsigned index, const char *color,
			 const char *words)
{
	output_printf(
		output,
		"<g class=\"swatch\" transform=\"translate(%u,0)\"><rect width=\"12\" height=\"12\" fill=\"%s\"/>"
		"<text x=\"16\" y=\"10\">%s</text></g>\n",
		index * SWATCH_WIDTH, color, words);
}

static void write_legend(const struct picture *picture)
{
	static const struct {
		struct change change;
		const char *words;
	} swatches[] = {
		{ { 100, 200, 0 }, "+100% or new" }, { { 100, 125, 0 }, "+25%" },
		{ { 100, 100, 0 }, NULL },	     { { 100, 80, 0 }, "-20%" },
		{ { 100, 50, 0 }, "-50%" },
	};

	output_printf(picture->output, "<svg x=\"1%%\" y=\"%d\">\n", HEADER_HEIGHT - 2);
	for (unsigned i = 0; i < G_N_ELEMENTS(swatches); i++) {
		g_autofree char *color = change_color(swatches[i].change);

		write_swatch(picture->output, i, color,
			     swatches[i].words
				     ?: picture->is_sampled ? "within noise"
							    : "unchanged");
	}
	write_swatch(picture->output, G_N_ELEMENTS(swatches), ONLY_IN_BASE_COLOR,
		     "only in the base, at its time there");
	output_text(picture->output, "</svg>\n");
}

static void write_header(const struct picture *picture, const char *layout_caveat, unsigned height)
{
	struct output *output = picture->output;

	output_printf(output,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\" "
		      "font-family=\"monospace\" font-size=\"11\" fill=\"#1b2330\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<g id=\"header\">\n"
		      "<text x=\"1%%\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
		      height);
	write_xml_text(output, picture->title);
	output_text(output, "</text>\n<text x=\"1%\" y=\"40\" fill=\"#5f6b7c\">");
	write_xml_text(output, picture->subtitle);
	output_text(output, "<tspan fill=\"#c2410c\">");
	for (char **caveat = picture->caveats; *caveat; caveat++) {
		output_text(output, " · ");
		write_xml_text(output, *caveat);
	}
	if (layout_caveat)
		output_printf(output, " · %s", layout_caveat);
	output_text(output, "</tspan></text>\n");
	if (picture->paths)
		write_legend(picture);
	output_text(output, "</g>\n");
}

static bool has_marks(const struct call_node *node)
{
	return node && node->marks;
}

static const char *overhead_words(const struct call_node *node)
{
	return node && is_mostly_overhead(node->total_ns, node->overhead_ns) ? ", " OVERHEAD_WORDS
									     : "";
}

static void write_figures(const struct picture *picture, const struct call_node *node, double width)
{
	char duration[DURATION_WIDTH + 1];

	*format_duration(duration, node->total_ns) = '\0';
	output_printf(picture->output, "%s, %.2f%%, %" PRIu64 " %s%s",
		      node->total_ns ? g_strchug(duration) : "0 us", width, node->calls,
		      picture->is_sampled ? "sample" : "call", node->calls == 1 ? "" : "s");
}

static void write_change(const struct picture *picture, const struct path_diff *path)
{
	const struct call_node *const *nodes = path->nodes;
	g_autofree char *base = scaled_time_text(path->change.base);
	g_autofree char *other = scaled_time_text(path->change.other);
	g_autofree char *percent = change_percent_text(path->change);

	if (path->is_only_in_base)
		return output_printf(picture->output, "%s %sonly in the base", base,
				     nodes[DIFF_COLUMN_OTHER] ? "beneath it is " : "");
	output_printf(picture->output, "%s to %s, %s%s, %" PRIu64 " to %" PRIu64 " %s", base, other,
		      *percent ? percent : "unchanged",
		      picture->is_sampled && !change_direction(path->change) ? ", within noise"
									     : "",
		      nodes[0] ? nodes[0]->calls : 0, nodes[1]->calls,
		      picture->is_sampled ? "samples" : "calls");
}

static char *color_of(const struct call_node *node, const struct path_diff *path)
{
	if (path)
		return path->is_only_in_base ? g_strdup(ONLY_IN_BASE_COLOR)
					     : change_color(path->change);
	if (function_is_off_cpu(node->function))
		return g_strdup("#cdd3dc");
	return g_strdup_printf("hsl(%u,64%%,77%%)", function_hue(node->function));
}

/* An inner svg clips its label, so nothing depends on the width of a font. */
static void write_frame(const struct picture *picture, const struct flame_frame *frame,
			uint64_t whole_ns)
{
	struct output *output = picture->output;
	const struct call_node *node = frame->node;
	double percent = 100.0 / MAX(whole_ns, 1);
	double width = call_node_net_ns(node) * percent;
	const struct path_diff *path =
		picture->paths ? &g_array_index(picture->paths, struct path_diff, node->id) : NULL;
	const struct call_node *base = path ? path->nodes[DIFF_COLUMN_BASE] : NULL;
	const struct call_node *other = path ? path->nodes[DIFF_COLUMN_OTHER] : node;
	bool is_incomplete = has_marks(base) || has_marks(other);
	g_autofree char *color = color_of(node, path);

	output_printf(output,
		      "<svg class=\"frame\" x=\"%.9f%%\" y=\"%u\" width=\"%.9f%%\" height=\"%d\">"
		      "<title>",
		      frame->offset_ns * percent, (node->depth - 1) * ROW_HEIGHT, width,
		      ROW_HEIGHT - 1);
	write_xml_text(output, function_label(node->function));
	output_text(output, " (");
	if (path)
		write_change(picture, path);
	else
		write_figures(picture, node, width);
	output_printf(output, "%s%s)</title>", is_incomplete ? ", incomplete" : "",
		      overhead_words(*overhead_words(base) ? base : other));
	output_printf(output,
		      "<rect width=\"100%%\" height=\"100%%\" stroke=\"#fff\" fill=\"%s\"/>",
		      color);
	if (is_incomplete)
		output_printf(output,
			      "<rect y=\"%d\" width=\"100%%\" height=\"2\" fill=\"#c2410c\"/>",
			      ROW_HEIGHT - 3);
	output_text(output, "<text x=\"4\" y=\"12\">");
	write_xml_text(output, function_label(node->function));
	output_text(output, "</text></svg>\n");
}

static void write_picture(const struct picture *picture)
{
	g_autoptr(GArray) frames = flame_layout(picture->graph, FRAMES_MAX);
	g_autofree char *caveat = flame_layout_caveat(picture->graph, frames);
	uint64_t whole_ns = call_node_net_ns(call_graph_root(picture->graph, NULL));
	unsigned top = HEADER_HEIGHT + (picture->paths ? LEGEND_HEIGHT : 0), rows = 0;

	ARRAY_FOREACH (const struct flame_frame, frame, frames)
		rows = MAX(rows, frame->node->depth);
	write_header(picture, caveat, top + (rows + 1) * ROW_HEIGHT);
	output_printf(picture->output,
		      "<svg id=\"frames\" x=\"1%%\" y=\"%u\" width=\"98%%\" cursor=\"pointer\">\n",
		      top);
	ARRAY_FOREACH (const struct flame_frame, frame, frames)
		write_frame(picture, frame, whole_ns);
	output_printf(picture->output, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		      flame_svg_script);
}

static char *describe_width(const struct export_job *job)
{
	if (job->profile)
		return g_strconcat("width is sampled ", sample_kind_text(job->profile->kind), NULL);
	return g_strconcat("width is wall time",
			   reader_has_record_costs(job->reader) ? " less tracing overhead" : "",
			   NULL);
}

void export_svg(struct export_job *job)
{
	AUTO(call_graph) struct call_graph *graph = export_call_graph(job, FORKS_APART);
	g_auto(GStrv) caveats = export_caveats(job);
	g_autofree char *subtitle = describe_width(job);

	write_picture(&(struct picture){ job->output, graph, export_command_line(job), subtitle,
					 caveats, .is_sampled = job->profile });
}

void export_svg_diff(const struct export_diff *diff,
		     G_GNUC_UNUSED const struct export_options *options, struct output *output)
{
	const struct export_job *job = &diff->jobs[DIFF_COLUMN_OTHER];
	g_autoptr(GArray) paths = ARRAY_NEW(struct path_diff);
	AUTO(call_graph) struct call_graph *graph = graph_diff_flame(diff->merged, paths);
	g_auto(GStrv) caveats = export_diff_caveats(diff);
	g_autofree char *base = text_printable(diff->jobs[DIFF_COLUMN_BASE].directory);
	g_autofree char *other = text_printable(job->directory);
	g_autofree char *width = describe_width(job);
	g_autofree char *title = g_strdup_printf("%s against the base %s: %s", other, base,
						 export_command_line(job));
	g_autofree char *subtitle =
		g_strdup_printf("%s in %s · colour is its change%s%s", width, other,
				diff->scale_text ? " · " : "", diff->scale_text ?: "");

	write_picture(
		&(struct picture){ output, graph, title, subtitle, caveats, diff->samples, paths });
}
