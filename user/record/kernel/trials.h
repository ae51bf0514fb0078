/*
 * Whether a probe would harm a target on this kernel, found by probing bputrace itself. Each trial
 * is made once, when a target first needs the answer, since a link is slow to close.
 */
#pragma once

#include <stdbool.h>

/* Whether the kernel may turn a probed five-byte NOP into a call. */
bool kernel_rewrites_nop5(void);

/* Whether a process can have the CPU keep a shadow stack. This places no probe. */
bool kernel_has_shadow_stacks(void);
/* Whether a probed call is known to push to it. */
bool kernel_keeps_shadow_stacks(void);
