/* How -F, -N, -H, -D, -Z and the triggers pass from a call to the calls beneath it. */
#pragma once

#include <limits.h>

#include "user/filter/selector.h"

#define DEPTH_UNLIMITED UINT_MAX

/* The filter state that applies to the calls that one call makes. */
struct scope {
	unsigned depth_left; /* levels that may still be shown, or DEPTH_UNLIMITED */
	bool selected;	     /* beneath an -F function, or there is no -F */
	bool excluded;	     /* beneath an -N function */
	uint64_t min_time_ns;
	uint64_t min_size;
};

/* The scope of a thread's outermost calls. */
struct scope scope_outermost(const struct filter_options *options, const struct selector *selector);
/*
 * Turns the caller's scope into that of a call to a function with this rule and size. Returns
 * whether the call is shown, provided it lasts scope->min_time_ns.
 */
bool scope_enter(struct scope *scope, const struct filter_options *options, const struct rule *rule,
		 uint64_t size);
