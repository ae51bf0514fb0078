/*
 * BPF programs that are loaded on a thread while the recording runs. They come from a second copy
 * of the tracer's object, which shares all maps and variables with the first.
 */
#pragma once

#include "user/record/kernel/tracer.h"

struct late_programs;

/* `choose` turns on the programs to load. The event loop is woken once they are. */
MUST_CHECK struct error *late_programs_new(const struct tracer *tracer,
					   void (*choose)(struct tracer_bpf *copy),
					   struct late_programs **out);
/* Does not wait for a load that is under way. Accepts NULL. */
void late_programs_free(struct late_programs *late);

/* Sets `*loaded` once the load has succeeded. It is valid until late_programs_free(). */
MUST_CHECK struct error *late_programs_poll(struct late_programs *late,
					    const struct tracer_bpf **loaded);
