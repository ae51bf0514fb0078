/* From filters and code to probes. The plan only grows, and all traced processes share it. */
#pragma once

#include "user/plan/memory_map.h"
#include "user/plan/probe.h"
#include "user/plan/value_sets.h"

#define OVERRIDE_KINDS 11

struct plan_options {
	const struct filter_options *filter;
	const char *symbol_directory;
	bool nest_libcall;
	bool only_if_selected; /* without a pattern, plan nothing rather than everything */
	bool uretprobes;
	bool source_lines;
	bool governed;	    /* the plan has to be small enough to take back quickly */
	bool defers_bodies; /* threads can always wait, so a large program is planned as it runs */
	bool hold_spawns;   /* probe fork and exec, so that children can be held */
};

/* Read-only for its users. */
struct plan {
	struct plan_options options;
	struct module_options module_options;
	struct selector *selector;
	struct events *events; /* NULL without -E */
	GHashTable *modules;   /* by the key given to plan_add_module() */
	struct module *anonymous;
	GPtrArray *probes;  /* by id */
	GPtrArray *changed; /* probes whose spec changed; the caller empties it */
	struct value_sets *value_sets;
	uint16_t any_result; /* the set that reads the result of any function */
	GPtrArray *any_result_probes;
	unsigned capacity;
	unsigned constructor_depth; /* levels that are probed beneath dlopen */
	unsigned destructor_depth;  /* and beneath exit and dlclose */
	unsigned override_depth[OVERRIDE_KINDS];
	bool watches_excluded;	   /* calls to -N functions are probed even under a depth limit */
	bool is_empty;		   /* by choice: it places no probe at all, not even a hook */
	bool grows_from_roots;	   /* as opposed to covering the whole program */
	bool roots_are_live_calls; /* in place of a whole program that is too large to govern */
	bool lacks_libcalls;	   /* likewise, with -P */
	bool full;
	/* Set by growth that a process needs even though it will not wait for it. The caller clears
	 * it. */
	bool concerns_all_processes;
};

MUST_CHECK struct error *plan_new(const struct plan_options *options, struct plan **out);
void plan_free(struct plan *plan);
DEFINE_AUTO(plan)

bool plan_has_large_program(const struct plan *plan);
/* Whether any call is to be recorded with values or with its stack. */
bool plan_wants_details(const struct plan *plan);

/* Takes `binary` over and plans what the filters select in it. `key` identifies the file. */
MUST_CHECK struct error *plan_add_module(struct plan *plan, const char *key, struct binary *binary,
					 int root_fd, bool is_program, struct module **out);
/* Plans what a thread that waits at `probe` needs next. */
void plan_grow(struct plan *plan, struct memory_map *map, struct probe *probe, uint64_t target,
	       uint64_t return_address);
/* The levels to probe beneath a function that is called with `depth_left` levels left. */
unsigned plan_depth_beneath(const struct plan *plan, const struct function *function,
			    unsigned depth_left);
/* Probes the calls that `function` makes, for `depth_left` levels. */
void plan_expand(struct plan *plan, struct function *function, unsigned depth_left);
/* From now on, what is anchored must be known to lie beneath an -N function or not. */
void plan_watch_excluded(struct plan *plan);
/* Probes the place that a call returns to. NULL if that is not safe. */
struct probe *plan_watch_return(struct plan *plan, struct memory_map *map, uint64_t address);
/* Probes the ways out of a function. */
void plan_watch_exits(struct plan *plan, struct function *function);
/* Stops counting on a probe. The caller removes it from the processes. */
void plan_mute(struct probe *probe);
