/* A flame graph as one SVG file, as wide as the window that shows it. */
#include <inttypes.h>

#include "user/base/containers.h"
#include "user/export/flame_layout.h"
#include "user/export/formats/formats.h"
#include "user/view/model/overhead.h"
#include "user/view/output/format.h"

#define FRAMES_MAX 10000
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 52

EMBED_TEXT(flame_svg_script, "user/export/formats/flame_svg.js");

static void write_xml_text(struct output *output, const char *text)
{
	g_autoptr(GString) allowed = g_string_new(text);

	/* U+FFFE and U+FFFF are valid UTF-8, but XML cannot hold them in any form. */
	g_string_replace(allowed, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
	g_string_replace(allowed, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
	g_autofree char *escaped = g_markup_escape_text(allowed->str, allowed->len);

	output_text(output, escaped);
}

static void write_header(struct export_job *job, const char *layout_caveat, unsigned height)
{
	g_auto(GStrv) caveats = export_caveats(job);
	const char *measure = reader_has_record_costs(job->reader)
				      ? "wall time less tracing overhead"
				      : "wall time";

	output_printf(job->output,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\" "
		      "font-family=\"monospace\" font-size=\"11\" fill=\"#1b2330\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		      "<text x=\"1%%\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
		      height);
	write_xml_text(job->output, export_command_line(job));
	output_printf(
		job->output,
		"</text>\n<text x=\"1%%\" y=\"40\" fill=\"#5f6b7c\">width is %s%s · click a frame to zoom<tspan fill=\"#c2410c\">",
		job->profile ? "sampled " : "",
		job->profile ? sample_kind_text(job->profile->kind) : measure);
	for (char **caveat = caveats; *caveat; caveat++) {
		output_text(job->output, " · ");
		write_xml_text(job->output, *caveat);
	}
	if (layout_caveat)
		output_printf(job->output, " · %s", layout_caveat);
	output_text(job->output, "</tspan></text>\n");
}

/* An inner svg clips its label, so nothing depends on the width of a font. */
static void write_frame(const struct export_job *job, const struct flame_frame *frame,
			uint64_t whole_ns, unsigned y)
{
	struct output *output = job->output;
	const struct call_node *node = frame->node;
	double percent = 100.0 / MAX(whole_ns, 1);
	double width = call_node_net_ns(node) * percent;
	char duration[DURATION_WIDTH + 1];

	*format_duration(duration, node->total_ns) = '\0';
	output_printf(output,
		      "<svg class=\"frame\" x=\"%.9f%%\" y=\"%u\" width=\"%.9f%%\" height=\"%d\">"
		      "<title>",
		      frame->offset_ns * percent, y, width, ROW_HEIGHT - 1);
	write_xml_text(output, function_label(node->function));
	output_printf(output, " (%s, %.2f%%, %" PRIu64 " %s%s%s%s)</title>",
		      node->total_ns ? g_strchug(duration) : "0 us", width, node->calls,
		      job->profile ? "sample" : "call", node->calls == 1 ? "" : "s",
		      node->marks ? ", incomplete" : "",
		      is_mostly_overhead(node->total_ns, node->overhead_ns) ? ", " OVERHEAD_WORDS
									    : "");
	output_text(output, "<rect width=\"100%\" height=\"100%\" stroke=\"#fff\" fill=\"");
	if (function_is_off_cpu(node->function))
		output_text(output, "#cdd3dc\"/>");
	else
		output_printf(output, "hsl(%u,64%%,77%%)\"/>", function_hue(node->function));
	if (node->marks)
		output_printf(output,
			      "<rect y=\"%d\" width=\"100%%\" height=\"2\" fill=\"#c2410c\"/>",
			      ROW_HEIGHT - 3);
	output_text(output, "<text x=\"4\" y=\"12\">");
	write_xml_text(output, function_label(node->function));
	output_text(output, "</text></svg>\n");
}

void export_svg(struct export_job *job)
{
	AUTO(call_graph) struct call_graph *graph = export_call_graph(job, FORKS_APART);
	g_autoptr(GArray) frames = flame_layout(graph, FRAMES_MAX);
	g_autofree char *caveat = flame_layout_caveat(graph, frames);
	uint64_t whole_ns = call_node_net_ns(call_graph_root(graph, NULL));
	unsigned rows = 0;

	ARRAY_FOREACH (const struct flame_frame, frame, frames)
		rows = MAX(rows, frame->node->depth);
	write_header(job, caveat, HEADER_HEIGHT + (rows + 1) * ROW_HEIGHT);
	output_printf(job->output, "<svg x=\"1%%\" y=\"%d\" width=\"98%%\" cursor=\"pointer\">\n",
		      HEADER_HEIGHT);
	ARRAY_FOREACH (const struct flame_frame, frame, frames)
		write_frame(job, frame, whole_ns, (rows - frame->node->depth) * ROW_HEIGHT);
	output_printf(job->output, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		      flame_svg_script);
}
