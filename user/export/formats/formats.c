#include "user/export/formats/formats.h"

const struct format_spec export_formats[] = {
	{ "text", export_text, 0, NULL, .suffixes = { ".txt" } },
	{ "html", export_html, FORMAT_SAMPLES | FORMAT_TIMELINE,
	  "a page with a timeline, a flame graph and a table", .suffixes = { ".html", ".htm" } },
	{ "chrome", export_chrome, FORMAT_TIMELINE | FORMAT_TIMED_SAMPLES,
	  "Chrome trace event JSON", .suffixes = { ".json" } },
	{ "perfetto", export_perfetto, FORMAT_BINARY | FORMAT_TIMELINE | FORMAT_TIMED_SAMPLES,
	  "a Perfetto trace", .suffixes = { ".pftrace", ".perfetto-trace" } },
	{ "cpuprofile", export_cpuprofile, FORMAT_SAMPLES | FORMAT_TIMED_SAMPLES,
	  "a profile for Chrome DevTools and VS Code", .suffixes = { ".cpuprofile" } },
	{ "svg", export_svg, FORMAT_SAMPLES, "a flame graph", .suffixes = { ".svg" },
	  export_svg_diff },
	{ "flame-graph", export_folded, FORMAT_SAMPLES | FORMAT_SAMPLE_TIME, "folded stacks",
	  .suffixes = { ".folded" }, export_folded_diff },
	{ "pprof", export_pprof, FORMAT_BINARY | FORMAT_SAMPLES | FORMAT_ON_AND_OFF_CPU,
	  "a pprof profile of the calls or the samples", .suffixes = { ".pprof", ".pb.gz" } },
	{ "graphviz", export_graphviz, FORMAT_SAMPLES, "the call graph for dot",
	  .suffixes = { ".dot", ".gv" } },
	{ "mermaid", export_mermaid, FORMAT_SAMPLES, "the call graph as a Mermaid flowchart",
	  .suffixes = { ".mmd" } },
	{ "jsonl", export_jsonl, FORMAT_RECORDS, "typed records, one JSON object a line",
	  .suffixes = { ".jsonl", ".ndjson" } },
};

const unsigned export_format_count = G_N_ELEMENTS(export_formats);

static bool is_wanted(const struct format_spec *format, const struct export_options *options)
{
	g_autofree char *path = g_ascii_strdown(options->output_path ?: "", -1);

	if (options->format)
		return g_str_equal(format->name, options->format);
	for (size_t i = 0; i < G_N_ELEMENTS(format->suffixes) && format->suffixes[i]; i++) {
		if (g_str_has_suffix(path, format->suffixes[i]))
			return true;
	}
	return false;
}

struct error *export_choose_format(const struct export_options *options,
				   const struct format_spec **out)
{
	if (options->conflicting_format)
		return error_hint(error_new("dump cannot write both %s and %s", options->format,
					    options->conflicting_format),
				  "run it once for each");
	*out = &export_formats[0];
	for (unsigned i = 0; i < export_format_count; i++) {
		if (is_wanted(&export_formats[i], options))
			*out = &export_formats[i];
	}
	return NULL;
}
