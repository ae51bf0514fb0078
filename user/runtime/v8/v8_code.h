/*
 * Reads V8's generated code from a running process, with what was inlined into it. A collection may
 * be moving it meanwhile, so everything is checked, and a read that fails can be tried again.
 */
#pragma once

#include "user/runtime/v8/v8_layout.h"
#include "user/runtime/v8/v8_live.h"
#include "user/runtime/v8/v8_positions.h"

/* Two that are equal byte for byte are the same code. */
struct v8_code {
	uint64_t start; /* of the instructions */
	uint64_t size;
	uint64_t header;     /* a tagged pointer, as are the next two */
	uint64_t deopt_data; /* 0 unless the code is optimised */
	uint64_t positions;
	uint32_t metadata_size;
	uint32_t is_maglev;
};

enum code_search {
	CODE_FOUND,
	CODE_ABSENT,
	CODE_UNREADABLE, /* errno says why */
};

enum code_search v8_code_find(struct v8_live *live, const struct v8_code_layout *layout,
			      uint64_t pc, struct v8_code *out);

struct v8_code_functions {
	uint64_t shared_info; /* of the function that was compiled */
	GArray *inlinings;    /* struct inlining */
	GArray *ranges;	      /* struct inlined_range; NULL if nothing was inlined */
};

void v8_code_functions_clear(struct v8_code_functions *functions);

/* For optimised code. `out` must be zeroed before, and cleared afterwards even if this fails. */
bool v8_code_read_functions(struct v8_live *live, const struct v8_code_layout *layout,
			    const struct v8_code *code, struct v8_code_functions *out);
