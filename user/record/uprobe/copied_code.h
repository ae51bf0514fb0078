/*
 * With --use-largepages, node copies its code to anonymous memory. A breakpoint in the copy belongs
 * to no probe, so it would kill the process.
 */
#pragma once

#include "user/record/uprobe/state.h"

/* Keeps probes out of a node that will make the copy or has made it. */
void copied_code_avoid(struct probed_process *probed);
/* For a thread that waits where the copy starts: returns once the module's code is whole again. */
void copied_code_clear(struct probed_process *probed, const struct function *copier);
