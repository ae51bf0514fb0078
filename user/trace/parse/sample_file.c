#include "user/trace/parse/sample_file.h"

#include <inttypes.h>

#define CHUNK_BYTES (256 << 10)

bool sample_file_open(struct sample_file *file, struct trace_files *files)
{
	struct cursor *cursor = &file->cursor;

	*file = (struct sample_file){ 0 };
	cursor_init(cursor, files, g_strdup(SAMPLE_FILE), CHUNK_BYTES);
	if (!cursor_need(cursor, sizeof(struct side_header)))
		return false;
	if (memcmp(cursor->next, SAMPLE_MAGIC, sizeof(SAMPLE_MAGIC)) != 0) {
		trace_files_corrupt(cursor->files, cursor->name, "it is not a sample file");
		return false;
	}
	/* A version is a small number, so a large one means the other byte order. */
	files->swapped = SAMPLE_FIELD(file, struct side_header, version) > UINT16_MAX;
	file->version = SAMPLE_FIELD(file, struct side_header, version);
	if (!trace_files_check_version(cursor->files, cursor->name, file->version))
		return false;
	cursor->next += sizeof(struct side_header);
	return true;
}

void sample_file_reject(struct sample_file *file, const char *damage)
{
	trace_files_corrupt(file->cursor.files, file->cursor.name,
			    "the record at byte %" PRIu64 " %s", cursor_offset(&file->cursor),
			    damage);
}

bool sample_file_next(struct sample_file *file)
{
	struct cursor *cursor = &file->cursor;

	if (cursor->files->error)
		return false;
	cursor->next += file->head.size;
	file->head.size = 0;
	if (!cursor_need(cursor, sizeof(file->head)))
		return false;
	struct sample_record_head head = { SAMPLE_FIELD(file, struct sample_record_head, type),
					   SAMPLE_FIELD(file, struct sample_record_head, size) };

	if (!sample_file_check(file,
			       head.size >= sizeof(head) && head.size <= SAMPLE_RECORD_BYTES_MAX,
			       "has an impossible size") ||
	    !cursor_need(cursor, head.size))
		return false;
	file->head = head;
	return true;
}
