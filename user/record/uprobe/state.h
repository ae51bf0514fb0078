/* The state of the uprobe source, which the modules of this folder share. */
#pragma once

#include "user/record/task/process.h"
#include "user/record/uprobe/links.h"

/* Links name a process and a file, so they go on working when a program execs itself. */
struct kept_links {
	const struct module *program; /* NULL if they are of no use after the exec */
	struct links *links;
	uint32_t space;
};

struct code_address {
	struct module *module; /* NULL for no address */
	uint64_t address;
};

/* What a thread has waited for, in terms that hold in every process. */
struct past_wait {
	struct probe *probe;
	struct code_address target;
	struct code_address return_address;
};

struct probe_count {
	uint32_t hits; /* when the period started */
	uint32_t waited_ns;
	bool is_windowed;
};

struct uprobe_source {
	struct source source;
	struct leftovers leftovers; /* only of a launched command */
	struct kept_links kept;	    /* from an exec until the new process begins */
	GArray *past_waits;	    /* struct past_wait */
	GHashTable *lingering; /* the set of muted entry probes that are not yet worth removing */
	GArray *counts;	       /* struct probe_count, by probe */
	GHashTable *muted;     /* the set of those that the governor has taken out */
	GPtrArray *returning;  /* muted probes that are in place again */
	GPtrArray *hooks;      /* the probes at which events begin, among the first `hooks_seen` */
	unsigned hooks_seen;
	uint64_t modules_polled_at; /* 0 unless the loader's probe is muted */
	unsigned published;	    /* how many probes BPF has a row for */
	uint32_t published_sets;
};

/* Without uprobe_multi, probes go with an exiting thread and have to be placed again. */
enum coverage_gap {
	NO_GAP,
	GAP_UNLESS_EXEC, /* an exec ends the other threads first, and then no call is missed */
	GAP,
};

/* The values in the source's table of processes. */
struct probed_process {
	struct uprobe_source *uprobes;
	struct process *process;
	struct links *links;
	enum coverage_gap gap;
	/* For planned_addresses.h */
	GHashTable *planned_depths; /* by struct planned_key, as BPF has them */
	unsigned waits_replayed;    /* of the past ones, with the modules that it has now */
	bool has_new_modules;
};
