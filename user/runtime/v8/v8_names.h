/* The JavaScript functions of one process, put together from the records that describe them. */
#pragma once

#include "schema/v8.h"
#include "user/binary/binary.h"
#include "user/runtime/jit/code_map.h"
#include "user/runtime/js/map_loader.h"

/* About how much is kept for one process. What was used least recently goes first. */
#define V8_NAMES_BYTES (32 << 20)

/* What these point to must outlive the names. */
struct v8_names_options {
	struct sample_writer *samples;
	int pid;
	const struct binary *binary; /* the file that holds V8 */
	uint64_t bias;
	/* The id must be described again if it is ever used again. */
	void (*forgotten)(void *context, uint64_t id);
	void *context;
	struct map_loader *source_maps; /* NULL to apply none */
};

struct v8_names;

struct v8_names *v8_names_new(const struct v8_names_options *options);
void v8_names_free(struct v8_names *names);

/* The bytes of a piece follow `record`. */
void v8_names_add(struct v8_names *names, const struct v8_record *record);
/* The sample_writer frame for a function's id, or 0. */
uint32_t v8_names_frame(struct v8_names *names, uint64_t id);
/* The thread whose heap holds a function, as its id counts it. */
uint32_t v8_names_thread(struct v8_names *names, uint64_t id);
/* Whether a function or a script needs no description. */
bool v8_names_has(struct v8_names *names, uint64_t id);
