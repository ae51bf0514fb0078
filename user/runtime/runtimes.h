/* Names the frames of generated code: V8's from its heap, any other from perf maps and jitdump. */
#pragma once

#include "schema/v8.h"
#include "user/binary/binary.h"
#include "user/trace/write/sample_writer.h"

struct bpf_object;
struct runtimes;

/* `object` is loaded and includes bpf/v8.h. It and `samples` must outlive the result. */
MUST_CHECK struct error *runtimes_new(struct bpf_object *object, struct sample_writer *samples,
				      struct runtimes **out);
/* Reads the rest of what the runtimes have written. */
void runtimes_free(struct runtimes *runtimes);
DEFINE_AUTO(runtimes)

/* Call it when a process is first followed, and after each exec. `time` is 0 for an attach. */
void runtimes_begin_process(struct runtimes *runtimes, int pid, uint64_t time);
/*
 * Call it for each file whose code a process maps, as early as possible: stacks taken before show
 * `[js]`. Repeats do no harm. `binary` must outlive `runtimes`.
 */
void runtimes_add_file(struct runtimes *runtimes, int pid, const struct binary *binary,
		       uint64_t bias);
/* Call it for each other file that a process maps as code. `path` is from the process's root. */
void runtimes_add_other_file(struct runtimes *runtimes, int pid, const char *path);
/* Call it after the process's last stack has been named. */
void runtimes_end_process(struct runtimes *runtimes, int pid);
/* Reads what the runtimes have written. Call it each time samples are drained. */
void runtimes_poll(struct runtimes *runtimes);

/* A frame that has no call frame information. Its caller is found by the frame pointer. */
struct runtime_site {
	int pid;
	const struct v8_stack *stack; /* from v8_capture(); NULL if the thread still sleeps */
	uint64_t pc;		      /* of a caller: the return address less one */
	uint64_t frame_pointer;	      /* the register, as it is in this frame */
	bool is_leaf;
	const struct binary *binary; /* that holds the pc; NULL in anonymous memory */
	const char *symbol;	     /* that covers the pc, or NULL */
	uint32_t native_frame;	     /* how it would be shown otherwise */
};

#define RUNTIME_MAX_FRAMES 2

/* Sets the sample_writer frames that stand for the site, leaf first. Returns how many, maybe 0. */
size_t runtimes_name(struct runtimes *runtimes, const struct runtime_site *site,
		     uint32_t frames[RUNTIME_MAX_FRAMES]);
