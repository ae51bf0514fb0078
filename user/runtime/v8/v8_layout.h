/* Reads the description of V8's heap that node carries in its v8dbg_* symbols. */
#pragma once

#include "schema/v8.h"
#include "user/binary/binary.h"

#define INLINED_ARE_MISSING "inlined JavaScript functions count as their callers"

/* The fields of a Code object that are read lie within this. */
#define V8_CODE_OBJECT_BYTES 72
#define V8_CODE_KIND_MASK 15

/* What the tracer needs to find the functions that were inlined. */
struct v8_code_layout {
	bool is_known;
	bool is_untested; /* the version is newer than any that was tried */
	bool wraps_shared_info;
	uint8_t baseline_kind; /* Maglev's and TurboFan's follow it */
	uint8_t position_flag_bits;
	uint16_t code_type;
	uint16_t stream_type; /* 0 where the instructions lie in the Code object itself */
	uint16_t header_size; /* of the object that holds the instructions */
	/* Offsets in a Code object. */
	uint16_t deopt_data; /* the source positions follow it */
	uint16_t start;
	uint16_t size; /* the size of the metadata follows it */
	uint16_t flags;
	/* Indexes in the deoptimisation data. */
	uint16_t literals_index;
	uint16_t shared_index;
	uint16_t inlinings_index;
};

/*
 * Sets `*has_v8`. If that is true, fills `code` and all of `layout` but its image. Fails for a V8
 * whose heap is not understood, and only warns if its code is not.
 */
MUST_CHECK struct error *v8_layout_read(const struct binary *binary, bool *has_v8,
					struct v8_layout *layout, struct v8_code_layout *code);
