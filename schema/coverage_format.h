/*
 * The side file that says when the governor left a function's calls unseen, in whole or in part. It
 * is a header and then records in the trace's byte order, and exists only if there was such a time.
 */
#pragma once

#include "schema/trace_format.h"

#define COVERAGE_FILE "coverage" SIDE_STREAM_SUFFIX
#define COVERAGE_MAGIC "BPUCOVR"

#define COVERAGE_OF_RECORDING 0
#define COVERAGE_OF_EVENT UINT64_MAX
#define MAX_COVERAGE_NAME 4096

/*
 * With a name, which follows it without a terminator, it defines the next id, from 1 on: the
 * function at an offset in the module of that base name, or the event of that name. Without one it
 * is a time in which that id was not watched, or in which the recording ran.
 */
struct coverage_record {
	uint32_t id;
	uint32_t name_length;
	uint64_t start_or_offset;
	uint64_t end;
};
_Static_assert(sizeof(struct coverage_record) == 24, "coverage record");
