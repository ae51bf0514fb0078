/* Keeps BPF's table of probes, which says what to read at each hit, up to date with the plan. */
#pragma once

#include "user/record/uprobe/state.h"

/* Publishes the probes that were planned since the last call. Call it before placing them. */
void probe_rows_add_new(struct source *source);
/* Publishes new roles of older probes. Call it once the probes that these rely on are in place. */
void probe_rows_update_changed(struct source *source);
/* Publishes what a probe has gained, early. It loses no flag, so threads still wait at it. */
void probe_rows_add_gains(struct uprobe_source *uprobes, const struct probe *probe);
