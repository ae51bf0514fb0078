/* The probes that are in place in one address space. */
#pragma once

#include "user/plan/plan.h"
#include "user/record/kernel/tracer.h"
#include "user/record/uprobe/leftovers.h"

struct links;

enum muting {
	NO_MUTING,
	MUTING_IN_LARGE_PROGRAMS, /* that are traced whole, by their entries */
	MUTING_ANYWHERE,
};

/* Refuses a plan that is too large for this kernel, and keeps it from growing to that. */
MUST_CHECK struct error *links_fit_plan(struct tracer *tracer, struct plan *plan);

/* Muting a probe costs as much as its link is long, so links are short where that may happen. */
struct links *links_new(struct tracer *tracer, int pid, uint32_t space, enum muting muting);
/* Removes the probes, in the background. If they are many and `leftovers` is given, it gets them.
 */
void links_free(struct links *links, struct leftovers *leftovers);
/* Removes them so that links_catch_up() can place them again. */
void links_remove_all(struct links *links);

/* Whether the plan has probes in this module that are not in place. */
bool links_lag(const struct links *links, const struct module *module);
/*
 * Places up to `limit` of those and appends them to `placed`. A probe that the kernel refuses is
 * muted and counted. A process that has ended is no error.
 */
MUST_CHECK struct error *links_catch_up(struct links *links, struct module *module, unsigned limit,
					GPtrArray *placed);
/*
 * Without uprobe_multi, probes go with the thread that they were placed through. Returns true if
 * that was this one and the process lives on; they then have to be placed again.
 */
bool links_outlive_thread(struct links *links, int tid);
/* Removes a module's probes, in the background, and places no more there. */
void links_ban(struct links *links, const struct module *module);
/* Notes the links that hold these muted probes, given with what each costs. */
void links_find_stale(struct links *links, GHashTable *costs);
bool links_have_stale(const struct links *links);
/* Replaces the costliest of those by a link without the muted probes. No other hit is missed. */
MUST_CHECK struct error *links_replace_stale(struct links *links);
unsigned links_refused_count(const struct links *links);
