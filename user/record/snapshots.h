/* Learns the open calls of a thread that was not seen from its start, without stopping it. */
#pragma once

#include "user/record/recording.h"

/* The thread's hits are ignored from now until its stack is known. */
void snapshot_want(struct thread *thread);
void snapshot_cancel(struct thread *thread);
/* Whether stacks are missing that will come without the help of their threads. */
bool snapshots_are_due(const struct recording *recording);
/* Asks for a few of the wanted stacks. Returns whether more are waiting their turn. */
bool snapshots_ask(struct recording *recording);
/* Asks again where no answer has come. */
void snapshots_retry(struct recording *recording);

void snapshot_add_page(struct thread *thread, const struct ring_stack_page *page);
void snapshot_finish(struct thread *thread, const struct ring_snapshot *snapshot);
