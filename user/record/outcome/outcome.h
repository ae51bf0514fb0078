/* How a recording went: its counts and what it missed, for the summary and for the trace. */
#pragma once

#include "user/plan/model/function_plan.h"
#include "user/trace/write/writer.h"

struct outcome {
	uint64_t calls;
	uint64_t new_calls; /* not entered before the recording */
	uint64_t samples;
	uint64_t events;
	uint64_t lost_calls;
	uint64_t lost_hits;
	uint64_t hits;
	uint64_t cost_ns;	     /* to the target, as estimated */
	uint64_t waited_ns;	     /* the part of that spent waiting for probes */
	GHashTable *children_unseen; /* function -> count */
	GHashTable *end_unseen;
	GHashTable *suspended;
	GHashTable *muted; /* function -> nanoseconds its probes had cost */
	GPtrArray *notes;
	GHashTable *harmless_notes; /* the set of those from outcome_inform() */
	unsigned notes_written;
	bool only_samples;     /* no call was asked for */
	char *stack_hint;      /* where the target was, should it show no calls */
	struct error *failure; /* that ends the recording, or NULL */
};

struct outcome *outcome_new(void);
void outcome_free(struct outcome *outcome);
DEFINE_AUTO(outcome)

void outcome_count_marks(struct outcome *outcome, struct function *function, unsigned marks);
void outcome_count_muted(struct outcome *outcome, struct function *function, uint64_t cost_ns);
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
