/* Accounts for the time that a thread stood still for the tracer, which is not the program's. */
#pragma once

#include "user/record/recording.h"

/* Until waits_add(), -t and top stand still and the thread's switches are not recorded. */
void waits_begin(struct thread *thread, uint64_t start);
/* Call it after the thread's records up to `start`, and before those from `end` on. */
void waits_add(struct thread *thread, uint64_t start, uint64_t end);
