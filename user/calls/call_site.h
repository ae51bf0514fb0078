/* Finds the instruction that made a call, and its place in the source, for the callsite action. */
#pragma once

#include "user/calls/call_filter.h"
#include "user/calls/frame.h"
#include "user/plan/process_code.h"
#include "user/trace/common/details.h"

/* Remembers what it has found, for the modules of one plan. */
struct call_sites;
struct call_sites *call_sites_new(void);
void call_sites_free(struct call_sites *sites);

/*
 * The site of the innermost of `frames`, which a hit on `probe` has just opened. Returns NULL if no
 * file holds the caller. The result lasts as long as `sites`.
 */
const struct call_site *call_sites_find(struct call_sites *sites, struct process_code *code,
					GArray *frames, const struct probe *probe,
					enum seen_at seen_at);
