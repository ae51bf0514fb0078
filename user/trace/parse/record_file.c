#include "user/trace/parse/record_file.h"

#include "user/trace/parse/detail_file.h"

void record_file_init(struct record_file *file, const struct catalog *catalog,
		      struct payload_decoder *payloads, const struct task *task, size_t chunk)
{
	struct trace_files *files = catalog->modules->files;

	*file = (struct record_file){
		.limit = UINT64_MAX, .catalog = catalog, .task = task, .payloads = payloads
	};
	cursor_init(&file->cursor, files, g_strdup_printf("%d.dat", task->public.tid), chunk);
	side_file_init(&file->marks, files, task->public.tid, "marks", MARKS_MAGIC,
		       sizeof(struct mark_record));
	side_file_init(&file->details, files, task->public.tid, "details", DETAILS_MAGIC,
		       sizeof(struct detail_record));
}

void record_file_clear(struct record_file *file)
{
	cursor_clear(&file->cursor);
	side_file_clear(&file->marks);
	side_file_clear(&file->details);
}

void record_file_set_limit(struct record_file *file, uint64_t limit)
{
	file->limit = limit;
	file->view_until = 0;
	file->plain_until_index = 0;
	file->marks.has_ended = file->details.has_ended = false;
}

/* Returns the index of the next record with marks. */
static uint64_t take_marks(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->marks.cursor;
	uint64_t index;

	while ((index = side_file_peek(&file->marks)) <= file->index) {
		if (index == file->index)
			record->marks |=
				TRACE_FIELD(cursor->files, cursor->next, struct mark_record, marks);
		cursor->next += sizeof(struct mark_record);
	}
	return index;
}

static bool decode_detail(struct record_file *file, struct record *record, size_t size)
{
	struct cursor *cursor = &file->details.cursor;
	const uint8_t *body = cursor->next + sizeof(struct detail_record);

	if (!record->details)
		record->details = event_details_new(NULL);
	switch (TRACE_FIELD(cursor->files, cursor->next, struct detail_record, kind)) {
	case DETAIL_VALUES:
		return record->type <= CALL_RECORD_EXIT && !record->details->text &&
		       payload_decode_detail(file->payloads, body, size, file->view,
					     address_view_function(file->view, record->value),
					     record->type == CALL_RECORD_EXIT,
					     &record->details->text);
	case DETAIL_STACK:
		return detail_decode_stack(
			cursor->files, body, size,
			function_table_demangling(file->catalog->modules->functions),
			record->details);
	case DETAIL_EVENT:
		return record->type == CALL_RECORD_EVENT && record->value >= EVENT_ID_FIRST_USER &&
		       detail_decode_event(cursor->files, body, size,
					   payload_hides_values(file->payloads), record->details);
	default:
		return true;
	}
}

/* Returns the index of the next record with details. */
static uint64_t take_details(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->details.cursor;
	uint64_t index;

	while ((index = side_file_peek(&file->details)) <= file->index) {
		size_t size = TRACE_FIELD(cursor->files, cursor->next, struct detail_record, size);

		if (size <= MAX_DETAIL_BYTES &&
		    !cursor_need(cursor, sizeof(struct detail_record) + size))
			return UINT64_MAX;
		if (size > MAX_DETAIL_BYTES ||
		    (index == file->index && !decode_detail(file, record, size))) {
			cursor_reject_record(cursor);
			return UINT64_MAX;
		}
		cursor->next += sizeof(struct detail_record) + size;
	}
	return index;
}

/* These are on disk before their records, so any for a record within the limit are there. */
static void take_side_records(struct record_file *file, struct record *record)
{
	uint64_t next_marks = take_marks(file, record), next_details = take_details(file, record);

	file->plain_until_index = MIN(next_marks, next_details);
}

static void update_view(struct record_file *file, uint64_t time)
{
	/* Ending the view at the limit saves the fast path a comparison. */
	file->view_until = MIN(file->limit, INT64_MAX);
	file->session = catalog_session_at(file->catalog, file->task, time, &file->view_until);
	file->view = address_space_view(file->session->space, time, &file->view_until);
}

/* Returns the size of the record with its payload, or 0. */
static size_t read_text(struct record_file *file, const struct record *record, bool has_payload,
			char **text)
{
	if (record->type == CALL_RECORD_EVENT && has_payload)
		return payload_read_event(file->payloads, &file->cursor, record->value, text);
	if (record->type == CALL_RECORD_EVENT)
		*text = payload_event_name(file->payloads, record->value);
	if (!has_payload || record->type == CALL_RECORD_LOST)
		return sizeof(struct call_record);
	return payload_read_values(file->payloads, &file->cursor, file->view,
				   address_view_function(file->view, record->value),
				   record->type == CALL_RECORD_EXIT, text);
}

bool record_file_next(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->cursor;

	if (!cursor_need(cursor, sizeof(struct call_record)))
		return false;
	unsigned flags = record_decode(cursor, record);

	if (flags >> CALL_RECORD_MAGIC_SHIFT != CALL_RECORD_MAGIC || record->time > INT64_MAX) {
		cursor_reject_record(cursor);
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

	char *text = NULL;
	size_t size = read_text(file, record, flags & CALL_RECORD_HAS_PAYLOAD, &text);

	if (!size)
		return false;
	if (text)
		record->details = event_details_new(text);
	if (file->index >= file->plain_until_index)
		take_side_records(file, record);
	cursor->next += size;
	if (record->type != CALL_RECORD_EVENT)
		file->last_time = record->time;
	file->index++;
	return true;
}
