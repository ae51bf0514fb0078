/*
 * A source puts probes into the traced processes and reports their hits. Each has a folder, a
 * struct source_ops and a row in recorder.c's table.
 */
#pragma once

#include "user/base/containers.h"
#include "user/plan/model/function_plan.h"
#include "user/record/kernel/tracer.h"
#include "user/record/outcome/outcome.h"

struct process;
struct thread;

/* The first member of each source's own state. The recorder fills it in. */
struct source {
	const struct source_ops *ops;
	struct plan *plan;
	struct tracer *tracer;
	struct tracer_bpf *bpf;
	struct waits *waits;
	struct governor *governor;
	struct outcome *outcome;
	GHashTable *processes; /* the source's state for each, by pid; g_free() frees a value */
	bool is_launched;      /* the target is a command, so its threads can wait for long */
};

/* How often one probe was hit in some period, and what that cost the target. */
struct probe_load {
	struct source *source;
	unsigned id; /* numbered by its source, from 0 */
	uint32_t hits;
	uint64_t cost_ns; /* of all those hits */
	bool is_stepped;  /* the kernel single-steps its instruction instead of emulating it */
	bool is_muted;
	bool is_vital;	    /* without it the target is not safe, or not followed */
	bool is_incidental; /* in a large program that is traced whole, and named by no pattern */
};

/* Only `open`, `close` and `place` are required. A failure after `open` goes to outcome_fail(). */
struct source_ops {
	size_t size; /* of its state, which starts zeroed */
	struct error *(*open)(struct source *source);
	/* It follows even a failed `open`. The probes of targets that have ended may linger. */
	void (*close)(struct source *source, bool targets_ended);

	/* The process has its mappings. If `is_new`, it waits at its fork or exec. */
	void (*begin_process)(struct source *source, struct process *process, bool is_new);
	/* Before the first `place` in an attached process: plans what it would wait for. */
	void (*plan_ahead)(struct source *source, struct process *process);
	/* Places the missing probes, or about `limit` of them. Returns how many it placed. */
	unsigned (*place)(struct source *source, struct process *process, unsigned limit);
	/* The process has unmapped a file, mapped more code, or both. */
	void (*remap)(struct source *source, struct process *process, bool lost, bool gained);
	/* A thread exits, and its process lives on. */
	void (*lose_thread)(struct source *source, struct thread *thread);
	/* The process has made an exec. It is removed next, and then its successor begins. */
	void (*exec)(struct source *source, struct process *process, bool by_main_thread);
	/* Removes the probes by the next close_wait(). Unless `is_final`, `place` may follow. */
	void (*remove)(struct source *source, struct process *process, bool is_final);

	/* Passes on the records made so far, in order. Returns whether more are waiting. */
	bool (*drain)(struct source *source, record_handler *handle, void *context);
	/* Gets the records that dispatch.c has no case for, and releases a thread that waits. */
	void (*handle)(struct source *source, struct thread *thread,
		       const struct ring_head *record);

	/*
	 * Appends a struct probe_load for each probe that was hit since the last call that
	 * `restarts`. Of two equal loads, the governor mutes the earlier one first.
	 */
	void (*count_hits)(struct source *source, GArray *loads, bool restarts);
	/* Gives up those of the loads that are its own. There may be none. */
	void (*mute)(struct source *source, GArray *loads);
	/* Takes one short step in removing muted probes. Returns false if none was left to take. */
	bool (*remove_muted)(struct source *source);
};

/* Calls an operation of each source in a GPtrArray that has it. */
#define SOURCES_CALL(sources, op, ...)                  \
	POINTERS_FOREACH (struct source, each, sources) \
	each->ops->op ? each->ops->op(each, __VA_ARGS__) : (void)0
