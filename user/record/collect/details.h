/* Turns what BPF read at a hit into the details that the trace stores with a call. */
#pragma once

#include "schema/ring.h"
#include "user/calls/call_filter.h"
#include "user/trace/write/writer.h"

struct thread;

/* The values of the hit that is being handled. */
struct hit_values {
	const struct probe *probe; /* NULL between hits */
	uint64_t time;
	GArray *readings; /* struct ring_string; NULL until there is one */
};

void details_add_value(struct thread *thread, const struct ring_value *record);
void details_begin_hit(struct thread *thread, const struct probe *probe, uint64_t time);
void details_end_hit(struct thread *thread);
/* What the current hit's probe read for `read`. Its text is valid until the hit ends. */
struct value_sample details_sample(const struct thread *thread, struct value_read read);

/* NULL if the call has none. */
struct entry_details *details_keep(void *context, struct function *function, enum seen_at seen_at);
void details_free(struct entry_details *details);
void details_write_entry(struct thread *thread, uint64_t time, uint64_t address, unsigned marks,
			 const struct entry_details *details);
void details_write_exit(struct thread *thread, uint64_t time, struct function *function,
			unsigned marks, bool seen_returning);
