/* Acts on a thread's hits: turns them into calls, and grows the plan while the thread waits. */
#pragma once

#include "user/record/recording.h"

void hits_handle(struct thread *thread, const struct ring_hit *record);
/* The thread waits for these two. It is for the caller to answer. */
void hits_hold(struct thread *thread, const struct ring_hit *record);
void hits_force_switch(struct thread *thread, const struct ring_head *head);
void hits_lose(struct thread *thread, const struct ring_loss *record);
