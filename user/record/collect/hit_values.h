/* Holds the arguments, results and strings that BPF read at a hit, while that hit is handled. */
#pragma once

#include "user/record/task/thread.h"

/* Values arrive before their hit, and carry its time. */
void hit_values_add(struct thread *thread, const struct ring_value *record);
void hit_values_begin(struct thread *thread, const struct probe *probe, uint64_t time);
/* For a kernel call. `time` is that of the stack that came with it, or 0. */
void hit_values_begin_encoded(struct thread *thread, uint64_t time, struct call_values values);
void hit_values_end(struct thread *thread);
/* Whether the current hit read the arguments of a call that began there. */
bool hit_values_sees_arguments(const struct thread *thread, enum seen_at seen_at);
/* What the current hit's probe read for `read`. Its text is valid until the hit ends. */
struct value_sample hit_values_sample(const struct thread *thread, struct value_read read);
/* The string literal at `address`, or NULL. A length above `most` means that it is cut. */
const char *hit_values_literal(const struct process *process, uint64_t address, size_t most,
			       size_t *length);
/* Sees a pointer among the values, and returns what the trace is to hold for it. May be NULL. */
typedef uint64_t pointer_namer(const struct thread *thread, uint64_t pointer);
/* Encodes a list for the trace. Unless `was_read`, every value in it is marked as unavailable. */
struct call_values hit_values_encode(const struct thread *thread, const struct value_list *list,
				     bool was_read, bool at_call, pointer_namer *name_pointer,
				     struct value_payload *payload);
