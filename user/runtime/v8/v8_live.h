/* Reads V8's heap from the tracer: for a thread that sleeps, and for what BPF does not copy. */
#pragma once

#include "user/runtime/v8/v8_names.h"

struct v8_live;

/* Functions are described to `names`, which must outlive the result. */
struct v8_live *v8_live_new(int pid, const struct v8_layout *layout, struct v8_names *names);
void v8_live_free(struct v8_live *live);

/*
 * A function id or an enum v8_frame_kind. It is right only if the thread has not run since it had
 * that frame.
 */
uint64_t v8_live_function(struct v8_live *live, uint64_t frame_pointer);
/* The same for a SharedFunctionInfo. With v8_names_thread(), its script keeps the id that BPF gave.
 */
uint64_t v8_live_shared_info(struct v8_live *live, uint64_t shared_info, uint32_t thread);

/* Sets errno if it fails. */
bool v8_live_read(struct v8_live *live, void *to, size_t size, uint64_t address);
/* An object's instance type, or a number that is none. */
unsigned v8_live_type(struct v8_live *live, uint64_t object);
