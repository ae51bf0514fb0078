/* Follows the stubs of each address space through its exec, its forks and its libraries. */
#pragma once

#include "user/record/stub/state.h"

/* The space's state for a mapped module, which is made on first use. */
struct patched_module *space_module(struct space *space, const struct mapping *mapping);

/* These are operations of struct source_ops. */
void spaces_begin_process(struct source *source, struct process *process, bool is_new);
void spaces_remap(struct source *source, struct process *process, bool lost, bool gained);
void spaces_remove(struct source *source, struct process *process, bool is_final);
