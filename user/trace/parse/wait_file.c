#include "user/trace/parse/wait_file.h"

#include "schema/trace_format.h"

void wait_file_init(struct wait_file *waits, struct trace_files *files, int tid)
{
	*waits = (struct wait_file){ .wait.start = NO_WAIT };
	side_file_init(&waits->file, files, tid, "waits", WAITS_MAGIC, sizeof(struct wait_record));
}

static void read_wait(struct wait_file *waits)
{
	struct cursor *cursor = &waits->file.cursor;
	uint64_t start = side_file_peek(&waits->file);

	waits->wait.start = NO_WAIT;
	if (waits->file.has_ended)
		return;
	uint64_t end = TRACE_FIELD(cursor->files, cursor->next, struct wait_record, end);

	if (end < start || end > INT64_MAX) {
		cursor_reject_record(cursor);
		return;
	}
	cursor->next += sizeof(struct wait_record);
	/* A thread may wait for two things at once, and that time counts once. */
	waits->wait.start = MAX(start, waits->wait.end);
	waits->wait.end = MAX(end, waits->wait.end);
}

void wait_file_update(struct wait_file *waits)
{
	waits->file.has_ended = false;
	if (waits->wait.start == NO_WAIT)
		read_wait(waits);
}

void wait_file_advance(struct wait_file *waits)
{
	waits->wait.earlier_ns += waits->wait.end - waits->wait.start;
	read_wait(waits);
}
