/* The state that the parts of the recorder share. */
#pragma once

#include "user/calls/shadow_stack.h"
#include "user/plan/plan.h"
#include "user/record/collect/details.h"
#include "user/record/collect/sampling.h"
#include "user/record/kernel/tracer.h"
#include "user/record/loaded_files.h"
#include "user/record/outcome/flight_recorder.h"
#include "user/record/outcome/outcome.h"
#include "user/record/overhead/cost.h"
#include "user/record/request/call_watcher.h"
#include "user/record/request/record_options.h"
#include "user/record/target/launch.h"
#include "user/record/target/stop_watcher.h"
#include "user/trace/write/writer.h"

struct recording {
	const struct record_options *options;
	const struct filter_options *filter;
	const struct call_watcher *watcher; /* or NULL */
	struct plan *plan;
	struct loaded_files *files;
	struct tracer *tracer;
	struct waits *waits;
	struct past_waits *past_waits;
	struct writer *writer;
	struct launch *launch;		   /* NULL when attached */
	struct leftovers *leftovers;	   /* NULL when attached */
	struct stop_watcher *stop_watcher; /* only when attached and governed */
	struct governor *governor;	   /* NULL when off */
	struct flight_recorder *flight;	   /* NULL without --ring */
	struct sampling *sampling;	   /* NULL if no stack is wanted */
	struct outcome *outcome;
	struct cost_meter cost;
	GThreadPool *usdt_detachers;
	GArray *usdt_counts; /* struct usdt_count, by event; or NULL */
	struct filter_state filter_state;
	GHashTable *processes;	    /* by pid */
	GHashTable *threads;	    /* by tid */
	struct thread *last_found;  /* records come in runs from one thread */
	GHashTable *writer_modules; /* by module */
	GQueue awaiting_stack;	    /* threads whose stack is yet to be asked for */
	unsigned stack_dumps_pending;
	unsigned published; /* probes that BPF knows of */
	uint32_t published_sets;
	uint64_t armed_at; /* 0 while hits are not sent yet */
	uint32_t last_space;
	bool sched_events;
	struct error *failure; /* ends the recording */
};

/* Without uprobe_multi, probes go with an exiting thread and have to be placed again. */
enum lapse {
	NO_LAPSE,
	LAPSE_UNLESS_EXEC, /* which ends the other threads first, and so misses nothing */
	LAPSE,
};

/* One address space: an exec replaces it. */
struct process {
	struct recording *recording;
	int pid;
	uint32_t space;
	unsigned thread_count;
	int memory_fd;
	char *exe_path;
	struct memory_map *map;
	struct links *links;
	struct usdt_probes *usdt;
	GHashTable *categories;		    /* of V8's trace events */
	const struct module *copied_module; /* or NULL; see copied_code.h */
	struct parked *parked;
	struct unwinder *unwinder;
	struct writer_session *session; /* NULL for a launched command before its exec */
	GHashTable *trace_addresses;	/* by function */
	struct known *known;
	uint64_t start_time;
	uint64_t last_refresh;
	enum lapse lapse;
	bool cannot_grow;
};

struct stack_dump_state {
	bool pending; /* until the stack is known, hits mean nothing */
	unsigned attempts;
	uint64_t asked_at;
	int timer_fd;
	uint64_t stack_address;
	GByteArray *stack;
};

struct thread {
	struct process *process;
	int tid;
	struct ring_head start;
	char name[16];
	struct writer_thread *output; /* NULL until it is declared */
	struct call_filter *filter;
	struct shadow_stack *stack;
	struct stack_dump_state stack_dump;
	struct hit_values values;
	GArray *open_spans; /* of events */
	uint64_t last_cookie;
	uint64_t waiting_since; /* 0 unless it stands still for the tracer */
	struct wakeup wakeup;	/* the last since it was switched in, if its time is not 0 */
	bool answer_was_late;	/* to the wait before its next hit */
	bool is_spawning;	/* its last hit was on the way into a fork or an exec */
	bool switched_out;
	bool preempted;
};

/* Keeps the first failure. Accepts NULL. */
static inline void recording_fail(struct recording *recording, struct error *err)
{
	if (recording->failure)
		error_free(err);
	else
		recording->failure = err;
}
