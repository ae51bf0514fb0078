/*
 * The generated code of one process. A runtime lists far more than is ever sampled, so only the
 * events that may name a sample go into the trace.
 */
#pragma once

#include "user/runtime/jit/jit_formats.h"
#include "user/trace/write/sample_writer.h"

#define JIT_OBJECT "[jit]"
#define JS_OBJECT "[js]"
#define JS_ANONYMOUS "(anonymous)"

struct code_map;

/* The process's samples start at `begin`. `samples` must outlive the result. */
struct code_map *code_map_new(struct sample_writer *samples, int pid, uint64_t begin);
/* Its code ends at `time`. */
void code_map_free(struct code_map *map, uint64_t time);

/*
 * The event happened between `earliest` and `latest`. An address that it gives a new name has none
 * in between. Returns false if the map is full.
 */
bool code_map_apply(struct code_map *map, const struct jit_event *event, uint64_t earliest,
		    uint64_t latest);
/* A frame that the reader names after the code at `pc`, or else after `fallback`. */
uint32_t code_map_frame(struct code_map *map, uint64_t pc, uint32_t fallback);
