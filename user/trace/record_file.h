/* The records of one TID.dat as they stand, with their marks and payloads. */
#pragma once

#include "user/trace/catalog.h"
#include "user/trace/payload.h"

struct record {
	uint64_t time;
	uint64_t value; /* an address, an event id or a count of lost records */
	enum call_record_type type;
	unsigned depth; /* it wraps */
	unsigned marks;
	char *text; /* the caller's to free */
};

struct record_file {
	struct cursor cursor;
	uint64_t limit; /* later records stay unread */
	uint64_t last_time;
	uint64_t index;
	uint64_t plain_until_index; /* the next record with marks */
	uint64_t view_until;	    /* when `view` and `session` may change */
	struct address_view *view;
	struct session *session;
	struct cursor marks;
	bool marks_header_read;
	const struct catalog *catalog;
	const struct task *task;
	struct payload_decoder *payloads;
};

void record_file_init(struct record_file *file, const struct catalog *catalog,
		      struct payload_decoder *payloads, const struct task *task, size_t chunk);
void record_file_clear(struct record_file *file);
/* Allows records up to `limit`, once the catalog is up to date. */
void record_file_set_limit(struct record_file *file, uint64_t limit);
/* False at the limit, at the end of the file and on an error. Calls never go back in time. */
bool record_file_next(struct record_file *file, struct record *record);

/* Returns the rest of the record's word, with the payload flag and the magic number. */
static inline unsigned record_decode(const struct cursor *cursor, struct record *record)
{
	uint64_t word = TRACE_FIELD(cursor->files, cursor->next, struct call_record, word);

	*record = (struct record){
		.time = TRACE_FIELD(cursor->files, cursor->next, struct call_record, time),
		.value = word >> CALL_RECORD_ADDRESS_SHIFT,
		.type = word & CALL_RECORD_TYPE_MASK,
		.depth = word >> CALL_RECORD_DEPTH_SHIFT & CALL_RECORD_DEPTH_MASK,
	};
	return word & ((1U << CALL_RECORD_DEPTH_SHIFT) - 1) & ~CALL_RECORD_TYPE_MASK;
}

/*
 * The fast way: whether the next record is at hand and is an entry or an exit with nothing special
 * about it. If so, the caller may use it and call record_file_skip_plain().
 */
static inline bool record_file_peek_plain(const struct record_file *file, struct record *record)
{
	const struct cursor *cursor = &file->cursor;

	return (size_t)(cursor->end - cursor->next) >= sizeof(struct call_record) &&
	       record_decode(cursor, record) == CALL_RECORD_MAGIC << CALL_RECORD_MAGIC_SHIFT &&
	       record->type <= CALL_RECORD_EXIT && record->time >= file->last_time &&
	       record->time < file->view_until && file->index < file->plain_until_index;
}

static inline void record_file_skip_plain(struct record_file *file, uint64_t time)
{
	file->cursor.next += sizeof(struct call_record);
	file->last_time = time;
	file->index++;
}
