/* Keeps each process's uprobes in step with the plan, from its start to its end. */
#pragma once

#include "user/record/uprobe/state.h"

/* The source's state for a process, which is made on first use. */
struct probed_process *probed_process_of(struct source *source, struct process *process);
/* Takes over the links from before an exec, if the process runs the same program again. */
void placement_take_kept_links(struct probed_process *probed);

/* These are operations of struct source_ops. */
unsigned placement_place(struct source *source, struct process *process, unsigned limit);
void placement_remap(struct source *source, struct process *process, bool lost, bool gained);
void placement_lose_thread(struct source *source, struct thread *thread);
void placement_exec(struct source *source, struct process *process, bool by_main_thread);
void placement_remove(struct source *source, struct process *process, bool is_final);
