/* The helper process that closes links after bputrace has returned, so that nobody waits for it. */
#pragma once

#include <glib.h>

/* Takes over an array of descriptors. If no helper can be started, it closes them and waits. */
void probe_closer_start(GArray *links);
