/* Grows the plan while a thread waits at a probe, and plans ahead so that fewer have to wait. */
#pragma once

#include "user/record/uprobe/state.h"

/* These are operations of struct source_ops. */
void growth_begin_process(struct source *source, struct process *process, bool is_new);
void growth_plan_ahead(struct source *source, struct process *process);
/* For a RING_HOLD: does what the thread waits for, and lets it go. */
void growth_handle(struct source *source, struct thread *thread, const struct ring_head *head);
