/*
 * The probes that a recording needs. The plan only grows, and all traced processes share it. Only
 * user/plan/ writes to it, or to what it keeps with each module, function and probe.
 */
#pragma once

#include "user/binary/code_bitmap.h"
#include "user/code/module_cache.h"
#include "user/filter/watch_points.h"
#include "user/plan/model/probe.h"
#include "user/plan/model/value_sets.h"
#include "user/values/values.h"

#define OVERRIDE_KINDS 11

struct plan_options {
	const struct filter_options *filter;
	const char *symbol_directory;
	const char *reason_against_stubs; /* or NULL; see patch/limits.h */
	struct watch_points watch;
	bool mutes_large_programs;
	bool js;
	bool nest_libcall;
	bool kernel;  /* system calls and page faults are calls too */
	bool sampled; /* so without a pattern, nothing is planned rather than everything */
	bool uretprobes;
	bool source_lines;
	bool governed;	    /* the plan has to be small enough to take back quickly */
	bool defers_bodies; /* threads can always wait, so a large program is planned as it runs */
	bool hold_spawns;   /* probe fork and exec, so that children can be held */
};

/* Whose call a return may end. */
enum result_source {
	FROM_ANYWHERE,
	FROM_PROGRAM,
	RESULT_SOURCES,
};

struct any_result {
	uint16_t set; /* reads the result of any such function */
	GPtrArray *probes;
};

struct plan {
	struct plan_options options;
	struct selector *selector;
	struct values *values;		 /* NULL if none are wanted */
	struct events *events;		 /* NULL without -E */
	struct kernel_functions *kernel; /* NULL without -k */
	struct module_cache *cache;
	GPtrArray *modules;
	struct function *jit;  /* stands for all code that no file holds */
	struct function *vdso; /* and this for the kernel's */
	struct function *js;   /* and this for unnamed JavaScript; the rest shares its module */
	GPtrArray *probes;     /* by id */
	GPtrArray *changed;    /* probes whose spec has changed since plan_clear_changes() */
	GPtrArray *unexpanded; /* functions whose depth_on_entry has yet to be planned */
	GPtrArray *scheduler_probes; /* those that show goroutines stop and go on */
	GHashTable *warned_patterns; /* for unmatched.h */
	struct value_sets *value_sets;
	struct any_result any_results[RESULT_SOURCES];
	unsigned capacity;
	unsigned constructor_depth; /* levels that are probed beneath dlopen */
	unsigned destructor_depth;  /* and beneath exit and dlclose */
	unsigned override_depth[OVERRIDE_KINDS];
	unsigned unprobed_overrides; /* a bit for each kind; see overrides.h */
	unsigned bodies_planned;     /* of deferred functions */
	unsigned modules_checked_for_faults;
	bool keeps_faults;	   /* use module_keeps_faults() */
	bool source_lines;	   /* asked for, or needed by a pattern */
	bool watches_excluded;	   /* calls to -N functions are probed even under a depth limit */
	bool is_empty;		   /* by choice: it places no probe at all, not even a hook */
	bool grows_from_roots;	   /* as opposed to covering the whole program */
	bool roots_are_live_calls; /* in place of a whole program that is too large to govern */
	bool lacks_libcalls;	   /* likewise, with -P */
	bool full;
	bool concerns_all_processes; /* they all need the changes, and not all will wait for them */
};

struct module_plan {
	struct plan *whole;
	GPtrArray *functions; /* those that the planner has met */
	GPtrArray *probes;    /* in the order they were planned */
	GHashTable *probes_by_address;
	struct module_values *values;	/* NULL if none are wanted */
	struct code_bitmap far_targets; /* for patch/entry_points.h */
	/* The sweep of the deferred function that was planned last, which its patches need too */
	struct sweep *kept_sweep;
	const struct function *swept;
	GPtrArray *compiler_switches; /* for --js: the functions of V8 that must return false */
	struct variable *watched;     /* for watched.h */
	bool expects_stubs;
	bool has_all_entries; /* a whole-program plan probes entries, not call sites */
};

static inline struct plan *plan_of(const struct module *module)
{
	return module->plan->whole;
}

/* NULL if there is none. */
struct probe *probe_at(const struct module *module, uint64_t address);
bool plan_has_large_program(const struct plan *plan);
/* Whether any call is to be recorded with values, counters or its stack. */
bool plan_wants_details(const struct plan *plan);
/* Keeps it from growing past `limit` probes. */
void plan_limit_capacity(struct plan *plan, unsigned limit);
/* For when BPF has been told of every changed probe, and every process has the new ones. */
void plan_clear_changes(struct plan *plan);
