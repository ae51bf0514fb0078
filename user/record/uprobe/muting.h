/* Counts the hits of each uprobe for the governor, and takes out the uprobes that it gives up. */
#pragma once

#include "user/record/uprobe/state.h"

/* These are operations of struct source_ops. */
void muting_count_hits(struct source *source, GArray *loads, bool restarts);
void muting_mute(struct source *source, GArray *loads);
bool muting_remove_muted(struct source *source);
