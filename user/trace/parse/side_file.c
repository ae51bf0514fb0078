#include "user/trace/parse/side_file.h"

#include "schema/trace_format.h"

#define CHUNK_BYTES 2048

void side_file_init(struct side_file *file, struct trace_files *files, int tid, const char *suffix,
		    const char *magic, size_t record_size)
{
	*file = (struct side_file){ .magic = magic, .record_size = record_size };
	cursor_init(&file->cursor, files, g_strdup_printf("%d.%s", tid, suffix), CHUNK_BYTES);
}

static bool read_header(struct side_file *file)
{
	struct cursor *cursor = &file->cursor;
	struct trace_files *files = cursor->files;

	if (!cursor_need(cursor, sizeof(struct side_header)))
		return false;
	bool has_magic = memcmp(cursor->next, file->magic, strlen(file->magic) + 1) == 0;

	if (has_magic && !trace_files_check_version(
				 files, cursor->name,
				 TRACE_FIELD(files, cursor->next, struct side_header, version)))
		return false;
	if (!has_magic || TRACE_FIELD(files, cursor->next, struct side_header, record_size) !=
				  file->record_size) {
		trace_files_corrupt(files, cursor->name, "its header makes no sense");
		return false;
	}
	cursor->next += sizeof(struct side_header);
	file->header_read = true;
	return true;
}

uint64_t side_file_peek(struct side_file *file)
{
	struct cursor *cursor = &file->cursor;

	file->has_ended = file->has_ended || !(file->header_read || read_header(file)) ||
			  !cursor_need(cursor, file->record_size);
	return file->has_ended ? UINT64_MAX
			       : trace_files_integer(cursor->files, cursor->next, sizeof(uint64_t));
}
