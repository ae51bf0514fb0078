/* Takes the uprobes out that the governor gives up, and puts them back. See source_ops. */
#pragma once

#include "user/record/uprobe/state.h"

void muted_probes_add(struct source *source, GArray *loads, bool in_windows);
bool muted_probes_remove(struct source *source);
void muted_probes_restore(struct source *source, GArray *loads, bool in_windows);
void muted_probes_settle(struct source *source);
void muted_probes_list_unwatched(struct source *source, GHashTable *functions, GHashTable *events);
