/* Names the frames of generated code: by its process's runtime, or from perf maps and jitdump. */
#pragma once

#include "user/runtime/namer/namer_ops.h"

struct frame_namers;

/* `object` is the loaded BPF. It and `samples` must outlive the result. */
MUST_CHECK struct error *frame_namers_new(struct bpf_object *object, struct sample_writer *samples,
					  struct frame_namers **out);
/* Reads the rest of what the runtimes have written. */
void frame_namers_free(struct frame_namers *namers);
DEFINE_AUTO(frame_namers)

/* Call it when a process is first followed, and after each exec. `time` is 0 for an attach. */
void frame_namers_begin_process(struct frame_namers *namers, int pid, uint64_t time);
/*
 * Call it for each file whose code a process maps, as early as possible, since stacks taken before
 * lack the runtime's names. Repeats do no harm. `binary` must outlive `namers`.
 */
void frame_namers_add_file(struct frame_namers *namers, int pid, const struct binary *binary,
			   uint64_t bias);
/* Call it for each other file that a process maps as code. `path` is from the process's root. */
void frame_namers_add_other_file(struct frame_namers *namers, int pid, const char *path);
/* Call it after the process's last stack has been named. */
void frame_namers_end_process(struct frame_namers *namers, int pid);
/* Reads what the runtimes have written. Call it each time samples are drained. */
void frame_namers_poll(struct frame_namers *namers);
/* As the name_site operation, for any site. */
size_t frame_namers_name(struct frame_namers *namers, int pid, const struct runtime_site *site,
			 uint32_t frames[MAX_FRAMES_OF_SITE]);
/* As the name_function operation. */
uint32_t frame_namers_name_function(struct frame_namers *namers, int pid, uint64_t id);
/* As the name_interpreted operation, for any process. */
size_t frame_namers_name_interpreted(struct frame_namers *namers, int pid, int tid,
				     const struct runtime_stack *stack,
				     struct interpreted_frame frames[MAX_RUNTIME_FRAMES]);
