/* Steps through the records of the sample file. */
#pragma once

#include "schema/sample_format.h"
#include "user/trace/parse/files.h"

struct sample_file {
	struct cursor cursor;
	struct sample_record_head head; /* of the current record, which lies at cursor.next */
	unsigned version;
};

/* False if the file is missing, cut off before its records or of another kind. */
bool sample_file_open(struct sample_file *file, struct trace_files *files);
/* Moves to the next whole record. False at the end or on an error. */
bool sample_file_next(struct sample_file *file);
/* Reports the current record as corrupt. `damage` ends the sentence. */
void sample_file_reject(struct sample_file *file, const char *damage);

static inline bool sample_file_check(struct sample_file *file, bool is_valid, const char *damage)
{
	if (!is_valid)
		sample_file_reject(file, damage);
	return is_valid;
}

static inline bool sample_file_holds(struct sample_file *file, size_t size)
{
	return sample_file_check(file, file->head.size >= size, "is too short");
}

#define SAMPLE_UNDEFINED "refers to something that is not defined"
#define SAMPLE_FIELD(file, type, member) \
	TRACE_FIELD((file)->cursor.files, (file)->cursor.next, type, member)
