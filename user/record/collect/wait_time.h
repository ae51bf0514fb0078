/* Accounts for the time that a thread stood still for the tracer, which is not the program's. */
#pragma once

#include "user/record/recording.h"

/* Until its end, -t and top stand still. */
void wait_time_begin(struct thread *thread, uint64_t time);
/* Call it before each record that shows the thread to have gone on. It may not have been waiting.
 */
void wait_time_end(struct thread *thread, uint64_t time);
