#include "user/trace/parse/extern_file.h"

#include <stdlib.h>

#include "user/base/containers.h"
#include "user/base/units.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A double has too few digits for the nanoseconds of a long uptime. */
static bool parse_message(char *line, struct extern_message *message)
{
	char *rest;
	uint64_t seconds = strtoull(line, &rest, 10);

	if (!g_ascii_isdigit(*line) || seconds >= INT64_MAX / NS_PER_SEC)
		return false;
	message->time = seconds * NS_PER_SEC;
	if (*rest == '.') {
		for (uint64_t unit = NS_PER_SEC / 10; g_ascii_isdigit(*++rest); unit /= 10)
			message->time += unit * (*rest - '0');
	}
	if (!g_ascii_isspace(*rest))
		return false;
	message->text = g_strchug(rest);
	return true;
}

void extern_file_init(struct extern_file *file, struct trace_files *files)
{
	unsigned number = 0, first_bad = 0, bad_count = 0;

	*file = (struct extern_file){ trace_files_read(files, EXTERN_FILE, 0),
				      .messages = ARRAY_NEW(struct extern_message) };
	if (!file->text)
		return;
	char *next = file->text->str, *end = next + file->text->len;

	if (g_str_has_prefix(next, BYTE_ORDER_MARK))
		next += strlen(BYTE_ORDER_MARK);
	while (next < end) {
		char *line = next, *newline = memchr(line, '\n', end - line) ?: end;
		struct extern_message message;

		*newline = '\0';
		next = newline + 1;
		number++;
		if (!*g_strstrip(line) || *line == '#')
			continue;
		if (parse_message(line, &message))
			g_array_append_val(file->messages, message);
		else if (!bad_count++)
			first_bad = number;
	}
	g_array_sort(file->messages, compare_leading_key);
	if (bad_count)
		trace_warn(
			"%s/" EXTERN_FILE
			": %u %s left out, from line %u; write SECONDS MESSAGE, with the time as replay -f time shows it",
			files->path, bad_count, bad_count == 1 ? "line is" : "lines are",
			first_bad);
}

void extern_file_clear(struct extern_file *file)
{
	if (file->text)
		g_string_free(file->text, TRUE);
	g_array_unref(file->messages);
}
