/* The records of all perf-cpuN.dat files, in time order. */
#pragma once

#include "schema/trace_format.h"
#include "user/trace/parse/files.h"

#define TASK_NAME_SIZE 16

struct perf_record {
	uint64_t time;
	enum perf_record_type type;
	unsigned flags;
	int tid;
	char name[TASK_NAME_SIZE + 1];
};

struct perf_stream;
struct perf_stream *perf_stream_new(struct trace_files *files);
void perf_stream_free(struct perf_stream *stream);
DEFINE_AUTO(perf_stream)

/* Picks up files and records that were added. */
void perf_stream_update(struct perf_stream *stream);
/* The earliest record, or NULL. Valid until the stream moves. */
const struct perf_record *perf_stream_peek(const struct perf_stream *stream);
void perf_stream_advance(struct perf_stream *stream);

static inline bool perf_is_switch_in(const struct perf_record *record)
{
	return record->type == PERF_TYPE_SWITCH && !(record->flags & PERF_FLAG_SWITCH_OUT);
}
