/* What bputrace and runner.py say to each other over a socket, in the machine's byte order. */
#pragma once

#include <stdint.h>

#define SCRIPT_CHANNEL_FD 3

/*
 * The script's process sends one message: a 32-bit size, one of these letters, and strings with
 * terminators. It has fewer privileges than the reader, which must not trust it.
 */
enum script_reply {
	/* A 0 or 1 for each of the first three kinds of record; the options; then the patterns. */
	SCRIPT_READY = 'R',
	SCRIPT_CANNOT_START = 'E', /* the reason */
};

/*
 * bputrace sends batches. After the head come the records, and then the JSON text [names, extras].
 * The names add to those of earlier batches, which count from 1. An extra is an object with further
 * keys for the context of the next record that has one.
 */
struct script_batch_head {
	uint32_t record_bytes;
	uint32_t text_bytes;
};

enum script_record_kind {
	SCRIPT_ENTRY,
	SCRIPT_EXIT,
	SCRIPT_EVENT,
	SCRIPT_BEGIN,
	SCRIPT_END,
};

struct script_record {
	uint16_t kind;
	uint16_t has_extra;
	int32_t tid;
	uint32_t depth;
	uint32_t name;
	uint64_t timestamp;
	uint64_t address;
	uint64_t duration;
};
_Static_assert(sizeof(struct script_record) == 40, "script record");
