/* Plans ahead of time what threads would otherwise have to wait for. */
#pragma once

#include "user/plan/process_code.h"

/* Plans what direct calls will need, up to `budget` more probes, so that no thread has to wait. */
void plan_grow_ahead(struct plan *plan, struct process_code *code, unsigned budget);
/* The same, more cheaply, beneath the probes in plan->changed and within their own module. */
void plan_grow_beneath_changes(struct plan *plan, unsigned budget);
/*
 * Probes the resume sites of direct calls to functions that have an entry probe, so that no thread
 * waits for those either. Reports each return address with that entry probe.
 */
void plan_watch_known_callers(struct plan *plan, struct process_code *code,
			      void (*watched)(void *context, const struct probe *entry,
					      uint64_t return_address),
			      void *context);
/* Whether a hit on this call or jump needs no growth if it leads to `callee`. */
bool plan_covers_callee(const struct plan *plan, const struct probe *probe, struct callee callee);
