/* Decides what stands in a stack for a frame of V8's. */
#pragma once

#include "user/runtime/jit/code_map.h"
#include "user/runtime/runtimes.h"
#include "user/runtime/v8/v8_live.h"

struct ring_buffer;

/* One process's V8. */
struct v8_process {
	const struct binary *binary; /* NULL if it has none */
	struct v8_names *names;	     /* NULL if its layout is unknown */
	struct v8_live *live;
	uint64_t named_frames;
	uint64_t unreadable_frames;
};

struct v8_namer {
	struct v8_process *v8;
	struct code_map *code;
	struct sample_writer *samples;
	struct ring_buffer *records; /* which feeds v8->names */
};

/* As runtimes_name(), for a site in V8's file or in anonymous memory. */
size_t v8_name_site(const struct v8_namer *namer, const struct runtime_site *site,
		    uint32_t frames[RUNTIME_MAX_FRAMES]);
