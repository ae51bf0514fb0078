/* Reads the frames of a thread that sleeps, so that no BPF program has run in it. */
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
