#include "user/export/formats.h"

const char *const export_format_names[] = {
	[EXPORT_TEXT] = "text",		[EXPORT_CHROME] = "chrome",
	[EXPORT_PERFETTO] = "perfetto", [EXPORT_FOLDED] = "flame-graph",
	[EXPORT_GRAPHVIZ] = "graphviz", [EXPORT_MERMAID] = "mermaid",
	[EXPORT_PPROF] = "pprof",	[EXPORT_SVG] = "svg",
	[EXPORT_HTML] = "html",		NULL,
};

static const struct format_spec formats[] = {
	[EXPORT_TEXT] = { export_text, false, false, { ".txt" } },
	[EXPORT_CHROME] = { export_chrome, false, false, { ".json" } },
	[EXPORT_PERFETTO] = { export_perfetto, true, false, { ".pftrace", ".perfetto-trace" } },
	[EXPORT_FOLDED] = { export_folded, false, true, { ".folded" } },
	[EXPORT_GRAPHVIZ] = { export_graphviz, false, true, { ".dot", ".gv" } },
	[EXPORT_MERMAID] = { export_mermaid, false, true, { ".mmd" } },
	[EXPORT_PPROF] = { export_pprof, true, true, { ".pprof", ".pb.gz" } },
	[EXPORT_SVG] = { export_svg, false, true, { ".svg" } },
	[EXPORT_HTML] = { export_html, false, true, { ".html", ".htm" } },
};

static enum export_format format_of_path(const char *path)
{
	g_autofree char *lower = g_ascii_strdown(path ?: "", -1);

	for (size_t format = 0; format < G_N_ELEMENTS(formats); format++) {
		for (size_t i = 0; i < G_N_ELEMENTS(formats[0].suffixes); i++) {
			const char *suffix = formats[format].suffixes[i];

			if (suffix && g_str_has_suffix(lower, suffix))
				return format;
		}
	}
	return EXPORT_TEXT;
}

struct error *export_choose_format(const struct export_options *options,
				   const struct format_spec **out)
{
	int first = g_bit_nth_lsf(options->formats, -1);
	int second = g_bit_nth_lsf(options->formats, first);

	if (second >= 0)
		return error_hint(error_new("dump cannot write both %s and %s",
					    export_format_names[first],
					    export_format_names[second]),
				  "run it once for each");
	*out = &formats[first >= 0 ? (enum export_format)first
				   : format_of_path(options->output_path)];
	return NULL;
}
