/* Writes an event when a watched value differs from the last one that the trace shows. */
#pragma once

#include "schema/readings.h"
#include "user/record/task/thread.h"

void watch_events_add(struct thread *thread, const struct ring_watch *record);
/* What was read at the hit that is being handled, or NULL. */
const struct ring_watch *watch_events_now(const struct thread *thread);

/* Returns the address by which the process's records name a symbol of its program. */
typedef uint64_t symbol_namer(struct thread *thread, struct module *module,
			      const struct writer_symbol *symbol);

/* For an entry or an exit whose hit had this reading, which may be NULL. */
void watch_events_write(struct thread *thread, uint64_t time, const struct ring_watch *reading,
			symbol_namer *name_symbol);
