/* What both sides know about threads that wait on a kernel without uprobe_multi. */
#pragma once

/* The most that a plan may have there. Removing them takes a minute or two. */
#define MAX_SINGLE_PROBES 2000

/* A tracer that is stuck in the kernel for this long is taken to be stuck on a waiting thread. */
#define MAX_BLOCKED_NS 1000000000
