#include "user/cli/options/opt_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_BYTES (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct error *opt_file_split_line(const char *line, GPtrArray *words)
{
	while (true) {
		while (g_ascii_isspace(*line))
			line++;
		if (!*line || *line == '#' || g_str_equal(line, "\\"))
			return NULL;
		g_autoptr(GString) word = g_string_new(NULL);

		for (; *line && !g_ascii_isspace(*line); line++) {
			const char *closing =
				*line == '"' || *line == '\'' ? strchr(line + 1, *line) : line;

			if (!closing)
				return error_hint(error_new("a quote is not closed"),
						  "add the missing %c", *line);
			if (closing == line)
				g_string_append_c(word, *line);
			else
				g_string_append_len(word, line + 1, closing - line - 1);
			line = closing;
		}
		g_ptr_array_add(words, g_strdup(word->str));
	}
}

struct error *opt_file_read(const char *path, GPtrArray *words)
{
	g_autofree char *text = g_malloc0(MAX_BYTES + 2);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_BYTES + 1, file) : 0;
	int code = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (code)
		return error_hint(error_errno(code, "cannot read %s", path),
				  "give --opt-file a text file");
	if (size > MAX_BYTES || !g_utf8_validate(text, size, NULL))
		return error_hint(error_new("%s is not a list of options", path),
				  "save it as UTF-8 text, under 1 MB");
	size_t skipped = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text + skipped, 0, 0);

	for (int i = 0; lines[i]; i++) {
		struct error *err = opt_file_split_line(g_strchomp(lines[i]), words);

		if (err)
			return error_wrap(err, "%s:%d", path, i + 1);
	}
	return NULL;
}
