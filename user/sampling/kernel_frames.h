/* Names the kernel's part of a sampled stack. No address goes any further. */
#pragma once

#include "schema/sample_ring.h"
#include "user/base/error.h"
#include "user/trace/write/sample_writer.h"

/* Fails, with the remedy, unless /proc/kallsyms shows this process the kernel's addresses. */
MUST_CHECK struct error *kernel_frames_check(void);

struct kernel_frames *kernel_frames_new(struct sample_writer *samples);
void kernel_frames_free(struct kernel_frames *frames);

/*
 * Appends the ids of the frames, innermost first. It leaves out those of the sampler and of the way
 * into the kernel, and all of them if the kernel cannot be asked for names.
 */
void kernel_frames_name(struct kernel_frames *frames, const struct ring_kernel_stack *stack,
			GArray *ids);
