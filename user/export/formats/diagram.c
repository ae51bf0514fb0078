/* Graphviz and Mermaid: an edge for each path of the call graph, labelled with its calls. */
#include <inttypes.h>

#include "user/export/formats/formats.h"

/* dot refuses a string with an unbroken run of 16 KiB. */
#define DOT_RUN_MAX 4096

static const char *node_name(const struct export_job *job, const struct call_node *node)
{
	return node->function ? function_label(node->function) : export_program(job);
}

static void write_caveats(struct export_job *job, const char *comment_sign)
{
	g_auto(GStrv) caveats = export_caveats(job);

	for (char **caveat = caveats; *caveat; caveat++) {
		g_autoptr(GString) text = g_string_new(*caveat);

		/* "%{" would open a Mermaid directive, even in a comment. */
		g_string_replace(text, "%{", "% {", 0);
		output_printf(job->output, "%s %s\n", comment_sign, text->str);
	}
}

static void write_dot_string(struct output *output, const char *text, const char *line_break)
{
	const char *last_semicolon = strrchr(text, ';') ?: text;

	output_char(output, '"');
	for (const char *rest = text, *run = text; *rest; rest = g_utf8_next_char(rest)) {
		if (rest - run > DOT_RUN_MAX) {
			output_text(output, line_break);
			run = rest;
		}
		if (*rest == '"' || *rest == '\\')
			output_char(output, '\\');
		/* dot decodes entities, and treats a name with a leading % as internal. */
		if ((*rest == '&' && rest < last_semicolon) || (*rest == '%' && rest == text))
			output_printf(output, "&#%d;", *rest);
		else
			output_bytes(output, rest, g_utf8_next_char(rest) - rest);
	}
	output_char(output, '"');
}

static void write_dot_name(struct export_job *job, const struct call_node *node)
{
	write_dot_string(job->output, node_name(job, node), "\\\n");
}

void export_graphviz(struct export_job *job)
{
	AUTO(call_graph) struct call_graph *graph = export_call_graph(job, FORKS_GRAFTED);
	const struct call_node *root = call_graph_root(graph, NULL);
	struct output *output = job->output;

	output_text(output, "# version\":\"bputrace " VERSION "\"\n# command_line ");
	write_dot_string(output, export_command_line(job), "\n# ");
	output_text(output, "\n\ndigraph ");
	write_dot_name(job, root);
	output_text(output, " { \n");
	for (const struct call_node *node = root; (node = call_node_next(node, root));) {
		output_text(output, "    ");
		write_dot_name(job, node->parent);
		output_text(output, " -> ");
		write_dot_name(job, node);
		output_printf(output, " [xlabel = \"%" PRIu64 "\"%s]\n", node->calls,
			      node->marks ? ", style = dashed" : "");
	}
	output_text(output, "}\n");
	write_caveats(job, "#");
}

/* Mermaid reads a label as Markdown, HTML, TeX and icons, and finds %% directives anywhere. */
static bool is_mermaid_markup(const char *name, const char *at)
{
	if (*at == '_')
		return at > name && !g_ascii_isalnum(at[-1]) && at[-1] != '_';
	if (*at == ':')
		return g_str_has_prefix(at, ":fa-");
	return strchr("\"#$%&*;<>\\`", *at);
}

static void write_mermaid_node(struct export_job *job, const struct call_node *node)
{
	const char *name = node_name(job, node);

	output_printf(job->output, "%u_%u[\"", node->depth, node->id);
	for (const char *rest = *name ? name : " "; *rest; rest++) {
		if (is_mermaid_markup(name, rest))
			output_printf(job->output, "#%d;", *rest);
		else
			output_char(job->output, *rest);
	}
	output_text(job->output, "\"]");
}

void export_mermaid(struct export_job *job)
{
	AUTO(call_graph) struct call_graph *graph = export_call_graph(job, FORKS_GRAFTED);
	const struct call_node *root = call_graph_root(graph, NULL);

	output_text(job->output, "flowchart TB\n");
	for (const struct call_node *node = root; (node = call_node_next(node, root));) {
		output_text(job->output, "  ");
		write_mermaid_node(job, node->parent);
		output_printf(job->output, " %s|%" PRIu64 "| ", node->marks ? "-.->" : "-->",
			      node->calls);
		write_mermaid_node(job, node);
		output_text(job->output, ";\n");
	}
	write_caveats(job, "%%");
}
