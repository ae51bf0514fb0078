/* The state of the stub source, which the modules of this folder share. */
#pragma once

#include "user/plan/patch/patches.h"
#include "user/record/stub/memory.h"
#include "user/record/stub/ticks.h"
#include "user/record/task/thread.h"

#define THREAD_SLOTS G_N_ELEMENTS(((struct stub_process *)0)->threads)

/* A process since its exec, and its forks. They share their stubs, and their pool of rings. */
struct family {
	unsigned spaces;
	struct shared_memory *memory;
	GPtrArray *patches;   /* it owns them all */
	GHashTable *reusable; /* those that another space may choose too, by their address there */
	GArray *rows;	      /* by probe: a GSList of struct stub_row, one for each of its stubs */
	GHashTable *value_sets; /* the address of a copy, by id */
	bool has_ring[STUB_RINGS];
};

/* A module as one space has it mapped. */
struct patched_module {
	struct patched_code code;
	uint64_t bias;
	struct stub_area *area; /* NULL if it cannot be patched */
	GPtrArray *written;	/* its patches, in order */
	unsigned placed;	/* how many of the module's probes have been given their engine */
	unsigned bodies_seen;	/* the plan's bodies_planned at that time */
	bool is_new;
	bool was_idle; /* until its first probes were in place */
};

/* An address space. A child of vfork() has its parent's. */
struct space {
	unsigned processes;
	struct family *family;
	int memory_fd; /* -1 if its memory cannot be written */
	GPtrArray *modules;
	GArray *engines; /* uint8_t by probe: enum probe_engine */
	bool has_thread[THREAD_SLOTS];
};

/* The values in the source's table of processes. One without stubs has none. */
struct stubbed_process {
	struct process *process;
	struct space *space;
	int trap_link;
};

/* The thread that the tracer is about to answer. */
struct held_thread {
	int pid;
	uint32_t ticket;
	uint64_t stack_pointer; /* 0 at a fork or an exec */
	bool is_loading;
};

struct stub_source {
	struct source source;
	struct tasks *tasks; /* NULL until a process has stubs */
	bool is_on;
	GPtrArray *families;
	GPtrArray *silent_rows; /* struct stub_row and its struct family, in turn */
	struct held_thread held;
	struct ring_task birth; /* the latest fork or exec */
	GHashTable *writers;	/* struct ring_writer, by tid */
	GPtrArray *readers;	/* struct ring_reader, of the rings in use */
	struct tick_clock clock;
	struct plain_runs *plain_runs; /* or NULL */
};

static inline struct stubbed_process *stubbed_process_of(const struct stub_source *stubs, int pid)
{
	return g_hash_table_lookup(stubs->source.processes, KEY(pid));
}
