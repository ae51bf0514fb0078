/*
 * A source puts probes into the traced processes and reports their hits. Each has a folder, a
 * struct source_ops and a row in recorder.c's table.
 */
#pragma once

#include "user/base/containers.h"
#include "user/plan/model/muting.h"
#include "user/record/kernel/tracer.h"
#include "user/record/outcome/outcome.h"

struct process;
struct thread;

/* What a hit costs a target on this machine. */
struct hit_costs {
	uint64_t emulated_ns;
	uint64_t stepped_ns;
	uint64_t stub_ns; /* 0 if there are no stubs */
};

#define NOT_PLANNED (-1)

/* The first member of each source's own state. The recorder fills it in. */
struct source {
	const struct source_ops *ops;
	struct plan *plan;
	struct tracer *tracer;
	struct tracer_bpf *bpf;
	struct waits *waits;
	struct governor *governor;
	const struct hit_costs *costs;
	struct outcome *outcome;
	GHashTable *processes; /* the source's state for each, by pid; g_free() frees a value */
	bool is_launched;      /* the target is a command, so its threads can wait for long */
};

/* A trigger on shorter calls cannot be watched in windows: a call could hide in a gap. */
#define MIN_WINDOWED_TRIGGER_NS (50 * UINT64_C(1000000))

/* How often one probe was hit in some period, and what that cost the target. */
struct probe_load {
	struct source *source;
	unsigned id; /* numbered by its source, from 0 */
	uint32_t hits;
	uint64_t cost_ns; /* of all those hits, and of the waits at them that cannot be refused */
	enum probe_rank rank;
	unsigned depth; /* of the calls that it sees, from 1; 0 if it has seen none */
	/* What is watched in windows as a whole: a named function, or an event. NULL if it cannot
	 * be. */
	const void *group;
	const struct function *function; /* that it is known by to the user, or NULL */
	const char *name;		 /* else this, or NULL for the following of new tasks */
	uint64_t trigger_ns;		 /* the shortest call that fires its trigger */
	bool is_stepped;		 /* the kernel single-steps its instruction */
	bool takes_no_trap;		 /* its source adds its cost to the outcome */
	bool is_muted;
	bool is_windowed;
	bool is_vital;	    /* without it the target is not safe, or not followed */
	bool is_incidental; /* in a large program that is traced whole, and named by no pattern */
	bool is_spare;	    /* nothing depends on it any longer */
};

/* Only `open` and `close` are required. A failure after `open` goes to outcome_fail(). */
struct source_ops {
	size_t size; /* of its state, which starts zeroed */
	struct error *(*open)(struct source *source);
	/* It follows even a failed `open`. */
	void (*close)(struct source *source);

	/* The process has its mappings. If `is_new`, it waits at its fork or exec. */
	void (*begin_process)(struct source *source, struct process *process, bool is_new);
	/* Before the first `place` in an attached process: plans what it would wait for. */
	void (*plan_ahead)(struct source *source, struct process *process);
	/* Before each round of `place`: makes ready for the hits of the plan's new probes. */
	void (*prepare)(struct source *source);
	/* Places the missing probes, or about `limit` of them. Returns how many it placed. */
	unsigned (*place)(struct source *source, struct process *process, unsigned limit);
	/* After the round: the plan's changes to older probes take effect. */
	void (*publish)(struct source *source);
	/* No thread need wait for this address up to `depth_left` levels, unless that is
	 * NOT_PLANNED. */
	void (*set_planned)(struct source *source, struct process *process,
			    const struct planned_key *key, int depth_left);
	/* The process has unmapped a file, mapped more code, or both. */
	void (*remap)(struct source *source, struct process *process, bool lost, bool gained);
	/* The thread was off the CPU at the stack dump that has just given it its open calls. */
	void (*find_sleeper)(struct source *source, struct thread *thread);
	/* A thread exits, and its process lives on. */
	void (*lose_thread)(struct source *source, struct thread *thread);
	/* A thread is about to be freed, for whatever reason. */
	void (*end_thread)(struct source *source, struct thread *thread);
	/* The process has made an exec. It is removed next, and then its successor begins. */
	void (*exec)(struct source *source, struct process *process, bool by_main_thread);
	/* Removes the probes by the next close_wait(). Unless `is_final`, `place` may follow. */
	void (*remove)(struct source *source, struct process *process, bool is_final);

	/* Passes on the records made so far, in order. Returns whether more are waiting. */
	bool (*drain)(struct source *source, record_handler *handle, void *context);
	/*
	 * For a source with buffers of its own: hands over its hits from before this record, and
	 * then those from before the end of the drain. It returns whether more are waiting.
	 */
	void (*read_before)(struct source *source, const struct ring_head *record);
	bool (*read_rest)(struct source *source);
	/* Gets the records that dispatch.c has no case for, and releases a thread that waits. */
	void (*handle)(struct source *source, struct thread *thread,
		       const struct ring_head *record);

	/* Whether the instruction is one that it has put among the program's own. */
	bool (*owns_code)(struct source *source, const struct process *process, uint64_t address);

	/*
	 * Appends a struct probe_load for each probe that was hit since the last call that
	 * `restarts`. Of two equal loads, the governor mutes the earlier one first.
	 */
	void (*count_hits)(struct source *source, GArray *loads, bool restarts);
	/* Over budget: finds cheaper ways to see the named calls, and ranks those loads anew. */
	void (*economise)(struct source *source, GArray *loads);
	/*
	 * Gives up those of the loads that are its own, with the rest of their groups. There may be
	 * none. With `in_windows`, they come back shortly.
	 */
	void (*mute)(struct source *source, GArray *loads, bool in_windows);
	/* Places them again. They count as muted until `settle`. */
	void (*restore)(struct source *source, GArray *loads, bool in_windows);
	void (*settle)(struct source *source);
	/* Adds to two sets the functions, and the names of the events, that may now go unseen. */
	void (*list_unwatched)(struct source *source, GHashTable *functions, GHashTable *events);
	/* Takes one short step in removing muted probes. Returns false if none was left to take. */
	bool (*remove_muted)(struct source *source);
};

/* Calls an operation of each source in a GPtrArray that has it. */
#define SOURCES_CALL(sources, op, ...)                  \
	POINTERS_FOREACH (struct source, each, sources) \
	each->ops->op ? each->ops->op(each, ##__VA_ARGS__) : (void)0
