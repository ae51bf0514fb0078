/* Follows threads and processes from their start, or their adoption, to their end. */
#pragma once

#include "user/record/recording.h"

void lifecycle_adopt(struct recording *recording, const struct ring_task *record);
void lifecycle_adopt_handler(struct thread *thread, const struct ring_handler *record);
void lifecycle_fork(struct recording *recording, const struct ring_task *record);
void lifecycle_exec(struct recording *recording, const struct ring_task *record);
/* Frees the thread. */
void lifecycle_exit(struct thread *thread, const struct ring_task *record);
