/* Follows threads and processes from their start, or their adoption, to their end. */
#pragma once

#include "user/record/collect/collector.h"

void lifecycle_adopt(struct collector *collector, const struct ring_task *record);
void lifecycle_fork(struct collector *collector, const struct ring_task *record);
void lifecycle_exec(struct collector *collector, const struct ring_task *record);
/* Frees the thread. */
void lifecycle_exit(struct collector *collector, struct thread *thread,
		    const struct ring_task *record);
/* Frees every thread at the end of the recording. Their open calls stay open. */
void lifecycle_finish(struct collector *collector, uint64_t end);
