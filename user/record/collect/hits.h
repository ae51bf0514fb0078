/* Acts on a thread's hits: turns them into calls, and grows the plan while the thread waits. */
#pragma once

#include "user/record/recording.h"

void hits_handle(struct thread *thread, const struct ring_hit *record);
/* Does what the thread waits for, and lets it go. */
void hits_hold(struct thread *thread, const struct ring_hold *hold);
void hits_lose(struct thread *thread, const struct ring_loss *record);
