/* Reads the records of one TID.dat, unfiltered, with their marks, costs, payloads and details. */
#pragma once

#include "user/trace/decode/catalog.h"
#include "user/trace/parse/side_file.h"

struct record {
	uint64_t time;
	uint64_t value; /* an address, an event id or a count of lost records */
	enum call_record_type type;
	unsigned depth; /* modulo 1024 */
	unsigned marks;
	uint64_t cost_ns;	       /* of tracing, since the previous entry or exit */
	struct event_details *details; /* or NULL; the caller's to release */
};

struct record_file {
	struct cursor cursor;
	uint64_t limit; /* later records stay unread */
	uint64_t last_time;
	uint64_t last_call_time; /* of an entry or exit */
	uint64_t usual_cost_ns;	 /* of an entry or exit that TID.costs does not list */
	uint64_t index;
	uint64_t plain_until_index; /* the next record that a side file lists */
	uint64_t view_until;	    /* when `view` and `session` may change */
	struct address_view *view;
	struct session *session;
	struct side_file marks;
	struct side_file details;
	struct side_file costs;
	const struct catalog *catalog;
	const struct task *task;
};

void record_file_init(struct record_file *file, const struct catalog *catalog,
		      const struct task *task, size_t chunk);
void record_file_clear(struct record_file *file);
/* Allows records up to `limit`, once the catalog is up to date. */
void record_file_set_limit(struct record_file *file, uint64_t limit);
/* Returns false at the limit, at the end and on an error. The times of calls never decrease. */
bool record_file_next(struct record_file *file, struct record *record);

/* Returns the rest of the record's word, with the payload flag and the magic number. */
static inline unsigned record_from(uint64_t time, uint64_t word, struct record *record)
{
	*record = (struct record){
		.time = time,
		.value = word >> CALL_RECORD_ADDRESS_SHIFT,
		.type = word & CALL_RECORD_TYPE_MASK,
		.depth = word >> CALL_RECORD_DEPTH_SHIFT & CALL_RECORD_DEPTH_MASK,
	};
	return word & ((1U << CALL_RECORD_DEPTH_SHIFT) - 1) & ~CALL_RECORD_TYPE_MASK;
}

static inline unsigned record_decode(const struct cursor *cursor, struct record *record)
{
	return record_from(TRACE_FIELD(cursor->files, cursor->next, struct call_record, time),
			   TRACE_FIELD(cursor->files, cursor->next, struct call_record, word),
			   record);
}

/* The fast path: a run of buffered entries and exits with no payload and nothing in a side file. */
struct plain_run {
	const uint8_t *next;
	const uint8_t *end;
	uint64_t last_time;
	uint64_t until;
	uint64_t usual_cost_ns;
};

static inline struct plain_run record_file_begin_run(const struct record_file *file)
{
	const struct cursor *cursor = &file->cursor;
	uint64_t unmarked = file->plain_until_index - MIN(file->plain_until_index, file->index);
	size_t count = MIN((cursor->end - cursor->next) / sizeof(struct call_record), unmarked);
	/* A run has one last time, which a count of lost records may have moved on. */
	bool is_empty = !count || cursor->files->swapped || file->last_time != file->last_call_time;

	return (struct plain_run){ cursor->next,
				   is_empty ? cursor->next
					    : cursor->next + count * sizeof(struct call_record),
				   file->last_time, file->view_until, file->usual_cost_ns };
}

static inline void plain_run_limit(struct plain_run *run, size_t count)
{
	if ((size_t)(run->end - run->next) > count * sizeof(struct call_record))
		run->end = run->next + count * sizeof(struct call_record);
}

static inline bool plain_run_peek(const struct plain_run *run, struct record *record)
{
	struct call_record raw;

	if (run->next == run->end)
		return false;
	memcpy(&raw, run->next, sizeof(raw));
	return record_from(raw.time, raw.word, record) == CALL_RECORD_MAGIC
								  << CALL_RECORD_MAGIC_SHIFT &&
	       record->type <= CALL_RECORD_EXIT && raw.time >= run->last_time &&
	       raw.time < run->until;
}

/* Records with one time come from one hit, which is paid for once. */
static inline uint64_t plain_run_cost(const struct plain_run *run, uint64_t time)
{
	return (time != run->last_time) * run->usual_cost_ns;
}

static inline void plain_run_skip(struct plain_run *run, uint64_t time)
{
	run->next += sizeof(struct call_record);
	run->last_time = time;
}

static inline void record_file_end_run(struct record_file *file, const struct plain_run *run)
{
	if (run->next == file->cursor.next)
		return;
	file->index += (run->next - file->cursor.next) / sizeof(struct call_record);
	file->cursor.next = run->next;
	file->last_time = file->last_call_time = run->last_time;
}
