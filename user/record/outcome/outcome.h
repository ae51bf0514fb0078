/* How a recording went: its counts and what it missed, for the summary and for the trace. */
#pragma once

#include "user/plan/model/function_plan.h"
#include "user/trace/write/writer.h"

struct tracer;
typedef uint32_t hit_counter(const struct tracer *tracer, uint32_t probe);

/* What engine_use.h keeps. */
struct engine_use {
	const struct plan *plan;
	hit_counter *count_hits;
	const struct tracer *tracer; /* NULL after outcome_close() */
	GArray *hits;		     /* uint64_t by probe: those that BPF saw */
};

struct outcome {
	uint64_t calls;
	uint64_t new_calls; /* not entered before the recording */
	uint64_t samples;
	uint64_t events;
	uint64_t lost_calls;
	uint64_t lost_hits;
	uint64_t hits;
	uint64_t stub_hits; /* of those, the ones that took no trap */
	GArray *has_stub;   /* bool by probe: in any process */
	unsigned stub_count;
	struct engine_use engine_use;
	const char *reason_against_stubs; /* or NULL */
	uint64_t cost_ns;		  /* to the target, as estimated */
	uint64_t waited_ns;		  /* the part of that spent waiting for bputrace */
	uint64_t following_ns;		  /* and on new processes and threads */
	uint64_t sampling_ns;		  /* and on the samples that are taken by default */
	uint64_t reading_ns;		  /* and on counters and watched values */
	uint64_t kernel_ns;		  /* and on system calls and page faults, under -k */
	uint64_t new_tasks;
	uint64_t unprobed_processes; /* that ended while the governor left them alone */
	GHashTable *children_unseen; /* function -> count */
	GHashTable *end_unseen;
	GHashTable *suspended;
	GHashTable *muted;     /* function -> nanoseconds its probes had cost */
	GHashTable *unwatched; /* function, or name of an event -> uint64_t nanoseconds */
	uint64_t recorded_ns;  /* of which those are a part; 0 while there are none */
	GPtrArray *notes;
	GHashTable *harmless_notes; /* the set of those from outcome_inform() */
	unsigned notes_written;
	bool only_samples;     /* no call was asked for */
	bool has_shared_loops; /* several threads wait on one epoll instance, so it has no turns */
	char *stack_hint;      /* where the target was, should it show no calls */
	struct error *unwatched_trigger; /* fails the recording once it has ended, or NULL */
	struct error *failure;		 /* that ends the recording, or NULL */
};

struct outcome *outcome_new(void);
void outcome_free(struct outcome *outcome);
DEFINE_AUTO(outcome)

void outcome_count_marks(struct outcome *outcome, struct function *function, unsigned marks);
void outcome_count_stub(struct outcome *outcome, const struct probe *probe);
bool outcome_has_stub(const struct outcome *outcome, const struct probe *probe);
void outcome_count_muted(struct outcome *outcome, struct function *function, uint64_t cost_ns);
/* `subject` is a function, or the name of an event. */
void outcome_count_unwatched(struct outcome *outcome, const void *subject, uint64_t ns);
uint64_t outcome_unwatched_ns(const struct outcome *outcome, const void *subject);
/* Keeps the first failure, and frees later ones. Accepts NULL. */
void outcome_fail(struct outcome *outcome, struct error *err);
/* Notes something that the trace lacks, which fails --strict. A repeated note is kept once. */
void outcome_note(struct outcome *outcome, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Notes something that is worth knowing but leaves the trace complete. */
void outcome_inform(struct outcome *outcome, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The functions that the governor muted most, for g_free(). */
char *outcome_muted_names(const struct outcome *outcome);
/* Turns the counts into notes. */
void outcome_close(struct outcome *outcome);
/* Stores the notes that are not stored yet. */
void outcome_write(struct outcome *outcome, struct writer *writer);
/* With `expect_none`, a recording without calls needs no explaining. */
void outcome_print(const struct outcome *outcome, bool expect_none);
