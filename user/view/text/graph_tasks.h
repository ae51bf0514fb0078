/* graph --task: which process started which threads and processes. */
#pragma once

#include "user/view/model/summary.h"
#include "user/view/output/output.h"

/* Leaves out a task shorter than `min_ns`, unless it leads to a longer one. */
void graph_tasks_print(struct output *output, const struct summary *summary, unsigned fields,
		       uint64_t min_ns);
