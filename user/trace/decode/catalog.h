/* The sessions, tasks and notes of a trace, from task.txt and bputrace.txt. */
#pragma once

#include "user/trace/common/details.h"
#include "user/trace/decode/payload.h"

struct session {
	struct trace_session public;
	uint64_t start_time;
	struct address_space *space;
};

struct task_owner {
	uint64_t time;
	int pid;
};

struct task {
	struct trace_task public;
	GArray *owners; /* the processes that had this thread id, by time */
	bool announced; /* it has a new line in task.txt; the reader clears this */
};

struct catalog {
	struct trace_files *files;
	struct function_table *functions;
	struct payload_decoder *payloads;
	GPtrArray *sessions;
	GPtrArray *tasks;
	GPtrArray *notes;
	GPtrArray *shortfalls;	    /* the notes that tell of something missing */
	GHashTable *inlined_copies; /* their number, by "OFFSET MODULE" */
	struct tracing_cost cost;
	bool has_record_costs; /* the cost was known from the start, so it applies to each record */
	bool recorded_by_bputrace;
	uint64_t version;	  /* of the side files */
	bool is_flight_recording; /* known only for version 1 */
	GHashTable *sessions_by_id;
	GHashTable *tasks_by_tid;
	GHashTable *processes;
	uint64_t task_file_offset;
	uint64_t side_file_offset;
};

/* A site whose hits entered the kernel. */
struct busy_site {
	uint64_t hits;
	bool has_stub;
	char *name;
};

/* Which sites and hits went which way. Its texts are printable. */
struct engine_figures {
	uint64_t stub_sites;
	uint64_t uprobe_sites;
	uint64_t stub_hits;
	uint64_t traps;
	uint64_t uprobe_hits;
	char *reason_against_stubs; /* or NULL */
	GArray *busiest;	    /* struct busy_site */
};

/* Only `info` needs these, so no catalog keeps them. All are 0 if the trace does not say. */
struct engine_figures catalog_read_engines(const char *directory);
void engine_figures_clear(struct engine_figures *figures);

struct catalog *catalog_new(struct function_table *functions, bool no_values);
void catalog_free(struct catalog *catalog);
/* Reads the lines added since the last call. */
void catalog_update(struct catalog *catalog);

struct task *catalog_task(const struct catalog *catalog, int tid);
/* Never returns NULL after a successful update. Lowers `*until` to when the answer may change. */
struct session *catalog_session_at(const struct catalog *catalog, const struct task *task,
				   uint64_t time, uint64_t *until);
