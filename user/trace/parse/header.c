#include "user/trace/parse/header.h"

#include <elf.h>
#include <inttypes.h>

#include "schema/trace_format.h"
#include "user/base/text.h"
#include "user/base/units.h"

#define INFO_FILE "info"
#define OPTIONS_FILE "default.opts"
#define OLDEST_INFO_VERSION 3

#define HEADER_FIELD(member) TRACE_FIELD(files, text->str, struct info_header, member)

/* A line is "KEY:VALUE", or "SECTION:KEY=VALUE" in a section of several lines. */
static void add_value(struct trace_header *header, char *line)
{
	static const char *const sections[] = { "cpuinfo:", "osinfo:", "taskinfo:", "usageinfo:",
						"argspec:lines=" };
	char separator = ':';

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		if (g_str_has_prefix(line, sections[i]))
			separator = '=';
	}
	char *end = strchr(line, separator);

	if (end)
		g_hash_table_insert(header->values, g_strndup(line, end - line),
				    text_printable(end + 1));
}

static struct error *parse_info(struct trace_header *header, struct trace_files *files,
				GString *text)
{
	struct info_header raw;

	if (!text || text->len < sizeof(raw) ||
	    memcmp(text->str, INFO_MAGIC, sizeof(raw.magic)) != 0)
		return error_hint(error_new("%s is not a trace: %s/" INFO_FILE " is %s",
					    files->path, files->path,
					    text ? "cut off or of another kind" : "missing"),
				  "name a directory that bputrace or uftrace recorded with -d");
	memcpy(&raw, text->str, sizeof(raw));
	files->swapped = (raw.byte_order == ELFDATA2MSB) != (G_BYTE_ORDER == G_BIG_ENDIAN);
	if ((raw.byte_order != ELFDATA2LSB && raw.byte_order != ELFDATA2MSB) ||
	    (raw.word_size != ELFCLASS32 && raw.word_size != ELFCLASS64) ||
	    HEADER_FIELD(header_size) < sizeof(raw) || HEADER_FIELD(header_size) > text->len) {
		trace_files_corrupt(files, INFO_FILE, "its header makes no sense");
		return NULL;
	}
	if (HEADER_FIELD(version) < OLDEST_INFO_VERSION || HEADER_FIELD(version) > INFO_VERSION)
		return error_hint(error_new("%s/" INFO_FILE " has format version %" PRIu64
					    ", and this bputrace reads %d to %d",
					    files->path, HEADER_FIELD(version), OLDEST_INFO_VERSION,
					    INFO_VERSION),
				  "read it with the program that recorded it");
	header->features = HEADER_FIELD(features);
	header->word_size = raw.word_size == ELFCLASS32 ? 4 : 8;

	struct lines lines = lines_of(files, INFO_FILE, text);

	lines.next += HEADER_FIELD(header_size);
	for (char *line; (line = lines_next(&lines));)
		add_value(header, line);
	header->is_ours =
		g_str_has_prefix(trace_header_value(header, "uftrace_version") ?: "", "bputrace");
	return NULL;
}

static void parse_default_options(struct trace_header *header, struct trace_files *files)
{
	g_autoptr(GString) text = trace_files_read(files, OPTIONS_FILE, 0);
	g_auto(GStrv) words = g_strsplit_set(text ? text->str : "", " =\t\r\n", -1);
	bool is_time = false;

	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		AUTO(error)
		struct error *err =
			is_time ? units_parse_time(*word, 1, &header->min_time_ns) : NULL;

		if (err)
			trace_files_corrupt(files, OPTIONS_FILE, "'%s' is not a time", *word);
		is_time = g_str_equal(*word, "-t") || g_str_equal(*word, "--time-filter");
		if (!is_time && **word == '-')
			trace_warn("ignoring %s in %s/" OPTIONS_FILE
				   "; give it on the command line",
				   *word, files->path);
	}
}

struct error *trace_header_new(struct trace_files *files, struct trace_header **out)
{
	AUTO(trace_header) struct trace_header *header = g_new0(struct trace_header, 1);
	g_autoptr(GString) text = trace_files_read(files, INFO_FILE, 0);

	header->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	TRY(TAKE(files->error));
	TRY(parse_info(header, files, text));
	parse_default_options(header, files);
	TRY(TAKE(files->error));
	*out = TAKE(header);
	return NULL;
}

void trace_header_free(struct trace_header *header)
{
	if (!header)
		return;
	g_hash_table_unref(header->values);
	g_free(header);
}

const char *trace_header_value(const struct trace_header *header, const char *key)
{
	return g_hash_table_lookup(header->values, key);
}
