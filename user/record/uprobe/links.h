/* The BPF links that hold the uprobes of one address space. */
#pragma once

#include "user/record/overhead/governor.h"
#include "user/record/task/process.h"
#include "user/record/uprobe/leftovers.h"

struct links;

/* Muting a probe costs as much as its link is long, so links are short where that may happen. */
struct links *links_new(struct source *source, int pid, uint32_t space);
/* Removes the probes in the background, or gives them to `leftovers`, if any, if they are many. */
void links_free(struct links *links, struct leftovers *leftovers);
/* Removes them so that links_place() can place them again. */
void links_remove_all(struct links *links);

/* Whether the plan has probes in this module that are not in place. */
bool links_have_unplaced(const struct links *links, const struct module *module);
/*
 * Places up to `limit` of those and appends them to `placed`, also those that have stubs. A probe
 * that the kernel refuses is muted and counted. A process that has ended is no error. `lingering`
 * is the set of muted probes whose breakpoints a forked child may have inherited.
 */
MUST_CHECK struct error *links_place(struct links *links, const struct process *process,
				     struct module *module, unsigned limit, GHashTable *lingering,
				     GPtrArray *placed);
/* Places those of these probes that links_place() has passed over. */
MUST_CHECK struct error *links_add(struct links *links, GPtrArray *probes);
/* Places those of these muted probes again that the process would have. */
MUST_CHECK struct error *links_restore(struct links *links, GPtrArray *probes);
/*
 * Without uprobe_multi, probes go with the thread that they were placed through. Returns true if
 * that was this one and the process lives on; they then have to be placed again.
 */
bool links_outlive_thread(struct links *links, int tid);
/* Removes a module's probes, in the background, and places no more there. */
void links_exclude(struct links *links, const struct module *module);
/* Marks as stale the links that hold these muted probes. `costs` has a weight for each probe. */
void links_find_stale(struct links *links, GHashTable *costs);
/* Replaces the costliest stale link by one without muted probes. Returns false if there is none. */
bool links_replace_stale(struct links *links);
