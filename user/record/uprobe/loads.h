/* Tells the governor what each uprobe costs, and what would be lost without it. */
#pragma once

#include "user/record/uprobe/state.h"

/* See source_ops. */
void loads_count(struct source *source, GArray *loads, bool restarts);
void loads_economise(struct source *source, GArray *loads);

/* A thread has waited at a probe where it always does. */
void loads_add_wait(struct uprobe_source *uprobes, const struct probe *probe, uint64_t ns);
void loads_add_capture(struct uprobe_source *uprobes, const struct ring_capture *capture);
/* The same for its counters and watched values. */
void loads_add_reading(struct uprobe_source *uprobes, struct thread *thread,
		       const struct ring_capture *capture);
/* The name of the event that the probe begins or ends, or NULL. */
const char *loads_event_of(struct uprobe_source *uprobes, const struct probe *probe);
