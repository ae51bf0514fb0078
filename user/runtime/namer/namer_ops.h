/* How a runtime names the frames of the code that it generates or interprets. */
#pragma once

#include "schema/runtime_stack.h"
#include "user/binary/binary.h"
#include "user/runtime/jit/code_map.h"

#define MAX_FRAMES_OF_SITE 64

/* A frame that has no call frame information. Its caller is found by the frame pointer. */
struct runtime_site {
	const struct runtime_stack *stack; /* as BPF captured it; NULL if the thread still sleeps */
	uint64_t pc;			   /* of a caller: the return address less one */
	uint64_t frame_pointer;		   /* the register, as it is in this frame */
	bool is_leaf;
	const struct binary *binary; /* that holds the pc; NULL in anonymous memory */
	const char *symbol;	     /* that covers the pc, or NULL */
	uint32_t native_frame;	     /* how it would be shown otherwise */
	uint64_t leaf_caller; /* the pc of generated code that seems to have just called the leaf,
				 or 0 */
};

/* A frame that an interpreter keeps off the native stack. */
struct interpreted_frame {
	uint32_t frame; /* the sample writer's */
	/* Within the native frame that runs it, if it is the outermost one there. Otherwise 0. */
	uint64_t address;
};

struct bpf_object;

struct frame_namer_ops {
	/* Sets the state that `begin_process`, `poll` and `finish` get. `object` is loaded. */
	struct error *(*start)(struct bpf_object *object, struct sample_writer *samples,
			       void **state);
	void (*finish)(void *state);
	/* Reads what BPF has sent. */
	void (*poll)(void *state);
	/* Returns what the three below get, or NULL if the file does not hold this runtime. */
	void *(*begin_process)(void *state, int pid, const struct binary *binary, uint64_t bias,
			       struct code_map *code);
	void (*end_process)(void *process);
	/*
	 * For a site in that file or in anonymous memory. Sets the sample writer's frames that
	 * stand for it, leaf first, and returns how many, which may be 0. It and the next may be
	 * NULL.
	 */
	size_t (*name_site)(void *process, const struct runtime_site *site,
			    uint32_t frames[MAX_FRAMES_OF_SITE]);
	/* The sample writer's frame for a function's id, as BPF sends it, or 0. */
	uint32_t (*name_function)(void *process, uint64_t id);
	/*
	 * An interpreter has this in place of `name_site`. It sets the thread's frames, leaf first,
	 * and returns how many. `stack` is as in struct runtime_site.
	 */
	size_t (*name_interpreted)(void *process, int tid, const struct runtime_stack *stack,
				   struct interpreted_frame frames[MAX_RUNTIME_FRAMES]);
};
