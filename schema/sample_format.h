/*
 * The side files that hold samples. Each is a header and then records in the trace's byte order.
 * Definitions are written before the samples that use them, and a flight recorder never evicts them.
 */
#pragma once

#include <stdint.h>

#define SAMPLE_DEFINITIONS_FILE "samples.defs"
#define SAMPLE_RECORDS_FILE "samples.timed"
#define SAMPLE_MAGIC "BPUSAMP"
#define SAMPLE_FORMAT_VERSION 1

struct sample_file_header {
	char magic[8];
	uint32_t version;
	uint32_t padding;
};
_Static_assert(sizeof(struct sample_file_header) == 16, "sample file header");

enum sample_kind {
	SAMPLE_ON_CPU,
	SAMPLE_OFF_CPU,
	SAMPLE_AT_CALL, /* the stack at a traced call; it has no weight */
};
