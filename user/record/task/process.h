/* A traced address space and the code that it maps. An exec replaces it with a new one. */
#pragma once

#include "user/record/source/source.h"
#include "user/record/target/loaded_files.h"
#include "user/trace/common/span_table.h"

/* How many probes are planned before they are needed, since an attached thread hardly waits. */
#define GROW_AHEAD_BUDGET 3000

/* The traced processes and threads, and what they have in common. */
struct tasks {
	struct plan *plan;
	struct loaded_files *files;
	struct writer *writer;
	struct outcome *outcome;
	GPtrArray *sources;
	GHashTable *processes;	   /* by pid */
	GHashTable *threads;	   /* by tid */
	struct thread *last_found; /* a cache, since records come in runs from one thread */
	uint32_t last_space;
	unsigned linux_events; /* enum linux_event: those that were asked for */
};

enum probe_engine {
	NOT_PLACED,
	BY_STUB,
	BY_UPROBE,
};

struct process {
	struct tasks *tasks;
	int pid;
	uint32_t space; /* in each cookie, to tell hits from those of links before an exec */
	unsigned thread_count;
	int memory_fd;
	char *exe_path;
	struct process_code *code;
	GHashTable *categories;	   /* of V8's trace events, by the address of the flag */
	struct span_table *spans;  /* for event_sink.h */
	GHashTable *pool_requests; /* for pool_requests.h; NULL until there is one */
	unsigned runs_without_job; /* of V8's microtask queue */
	bool has_run_job;
	const struct module *copied_module; /* or NULL; see copied_code.h */
	/* The stub source sets these. */
	const GArray *engines; /* uint8_t by probe: enum probe_engine; NULL without stubs */
	GPtrArray *unstubbed;  /* probes that have lost their stubs, and need uprobes */
	struct suspended *suspended;
	struct goroutines *goroutines;	/* for goroutines.h; NULL until one has made a call */
	struct writer_session *session; /* NULL for a launched command before its exec */
	GHashTable *trace_names;	/* by function or symbol; for trace_sink.h */
	struct shown_variable *watched; /* for watch_events.h */
	uint64_t start_time;
	uint64_t adopted_at; /* when it got its probes, if it was left alone while young; else 0 */
	uint64_t last_refresh;
	bool cannot_grow; /* its main thread has exited, so the kernel places no more probes */
};

static inline bool process_has_stub(const struct process *process, const struct probe *probe)
{
	return process->engines && probe->id < process->engines->len &&
	       process->engines->data[probe->id] == BY_STUB;
}

/* Adds it to `tasks`. It has no modules and no session yet. */
struct process *process_new(struct tasks *tasks, int pid);
/* Its probes are removed in the background. */
void process_free(struct process *process);

/* Reads its mappings and opens its session. `parent` is the process that forked it, or NULL. */
void process_begin(struct process *process, uint64_t time, const struct process *parent);
void process_reload_modules(struct process *process);
void process_update_command_line(struct process *process);
/* The mapping and the module of its main program, or NULL. */
const struct mapping *process_program_mapping(const struct process *process);
const struct module *process_program(const struct process *process);

/* Has each source place its missing probes, or about `limit` of them. Returns how many it did. */
unsigned process_place(struct process *process, unsigned limit);
