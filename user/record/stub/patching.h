/* Gives each new probe a stub where that is safe, and leaves the others to the uprobe source. */
#pragma once

#include "user/record/stub/state.h"

/* These are operations of struct source_ops. */
unsigned patching_place(struct source *source, struct process *process, unsigned limit);
