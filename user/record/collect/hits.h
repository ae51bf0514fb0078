/* Turns a thread's hits on the plan's probes into calls. */
#pragma once

#include "user/record/task/thread.h"

/* Returns NULL for a hit from a link that an exec left behind. */
struct probe *hits_probe(const struct thread *thread, const struct ring_hit *record);
void hits_handle(struct thread *thread, const struct ring_hit *record);
/* `hit` has only what the stub read. */
void hits_handle_from_stub(struct thread *thread, const struct hit *hit);
/* The thread waits at this hit for the plan to grow, and sends the hit again afterwards. */
void hits_hold(struct thread *thread, const struct probe *probe, const struct ring_hit *record);
void hits_lose(struct thread *thread, const struct ring_loss *record);
