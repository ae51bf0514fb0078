#include "user/trace/record_file.h"

#include <inttypes.h>

#define MARKS_CHUNK 1024

void record_file_init(struct record_file *file, const struct catalog *catalog,
		      struct payload_decoder *payloads, const struct task *task, size_t chunk)
{
	struct trace_files *files = catalog->modules->files;

	*file = (struct record_file){
		.limit = UINT64_MAX, .catalog = catalog, .task = task, .payloads = payloads
	};
	cursor_init(&file->cursor, files, g_strdup_printf("%d.dat", task->public.tid), chunk);
	cursor_init(&file->marks, files, g_strdup_printf("%d.marks", task->public.tid),
		    MARKS_CHUNK);
}

void record_file_clear(struct record_file *file)
{
	cursor_clear(&file->cursor);
	cursor_clear(&file->marks);
}

void record_file_set_limit(struct record_file *file, uint64_t limit)
{
	file->limit = limit;
	file->view_until = 0;
	file->plain_until_index = 0;
}

static bool read_marks_header(struct record_file *file)
{
	struct cursor *marks = &file->marks;

	if (!cursor_need(marks, sizeof(struct side_header)))
		return false;
	bool has_magic = memcmp(marks->next, MARKS_MAGIC, sizeof(MARKS_MAGIC)) == 0;

	if (has_magic && !trace_files_check_version(marks->files, marks->name,
						    TRACE_FIELD(marks->files, marks->next,
								struct side_header, version)))
		return false;
	if (!has_magic || TRACE_FIELD(marks->files, marks->next, struct side_header,
				      record_size) != sizeof(struct mark_record)) {
		trace_files_corrupt(marks->files, marks->name, "its header makes no sense");
		return false;
	}
	marks->next += sizeof(struct side_header);
	file->marks_header_read = true;
	return true;
}

/* Marks are on disk before their records, so any for a record within the limit are there. */
static unsigned take_marks(struct record_file *file)
{
	struct cursor *cursor = &file->marks;
	unsigned marks = 0;

	if (file->index < file->plain_until_index)
		return 0;
	file->plain_until_index = UINT64_MAX;
	if (!file->marks_header_read && !read_marks_header(file))
		return 0;
	while (cursor_need(cursor, sizeof(struct mark_record))) {
		uint64_t index =
			TRACE_FIELD(cursor->files, cursor->next, struct mark_record, index);

		if (index > file->index) {
			file->plain_until_index = index;
			break;
		}
		if (index == file->index)
			marks |=
				TRACE_FIELD(cursor->files, cursor->next, struct mark_record, marks);
		cursor->next += sizeof(struct mark_record);
	}
	return marks;
}

static void update_view(struct record_file *file, uint64_t time)
{
	/* Ending the view at the limit saves the fast path a comparison. */
	file->view_until = MIN(file->limit, INT64_MAX);
	file->session = catalog_session_at(file->catalog, file->task, time, &file->view_until);
	file->view = address_space_view(file->session->space, time, &file->view_until);
}

/* Returns the size of the record with its payload, or 0. */
static size_t read_text(struct record_file *file, struct record *record, bool has_payload)
{
	if (record->type == CALL_RECORD_EVENT && has_payload)
		return payload_read_event(file->payloads, &file->cursor, record->value,
					  &record->text);
	if (record->type == CALL_RECORD_EVENT)
		record->text = payload_event_name(file->payloads, record->value);
	if (!has_payload || record->type == CALL_RECORD_LOST)
		return sizeof(struct call_record);
	return payload_read_values(file->payloads, &file->cursor, file->view,
				   address_view_function(file->view, record->value),
				   record->type == CALL_RECORD_EXIT, &record->text);
}

bool record_file_next(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->cursor;

	if (!cursor_need(cursor, sizeof(struct call_record)))
		return false;
	unsigned flags = record_decode(cursor, record);

	if (flags >> CALL_RECORD_MAGIC_SHIFT != CALL_RECORD_MAGIC || record->time > INT64_MAX) {
		trace_files_corrupt(cursor->files, cursor->name,
				    "there is no record at byte %" PRIu64, cursor_offset(cursor));
		return false;
	}
	if (record->time > file->limit)
		return false;
	/* uftrace gives its lost markers no time, and its events roughly that of their call. */
	if (record->time < file->last_time && record->type <= CALL_RECORD_EXIT)
		trace_warn("time goes backwards in %s/%s; some durations are wrong",
			   cursor->files->path, cursor->name);
	record->time = MAX(record->time, file->last_time);
	if (record->time >= file->view_until)
		update_view(file, record->time);

	size_t size = read_text(file, record, flags & CALL_RECORD_HAS_PAYLOAD);

	if (!size)
		return false;
	record->marks = take_marks(file);
	cursor->next += size;
	if (record->type != CALL_RECORD_EVENT)
		file->last_time = record->time;
	file->index++;
	return true;
}
