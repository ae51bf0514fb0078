/* What a recording could not see, said once at its end and kept in the trace. */
#pragma once

#include "user/plan/function.h"
#include "user/trace/writer.h"

struct tally {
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
	GHashTable *harmless_notes; /* the set of those from tally_inform() */
	unsigned notes_written;
	bool only_samples; /* no call was asked for */
	char *stack_hint;  /* where the target was, should it show no calls */
};

struct tally *tally_new(void);
void tally_free(struct tally *tally);
DEFINE_AUTO(tally)

void tally_count_marks(struct tally *tally, struct function *function, unsigned marks);
void tally_count_muted(struct tally *tally, struct function *function, uint64_t cost_ns);
/* Something that the trace lacks, which fails --strict. A repeated note is kept once. */
void tally_note(struct tally *tally, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Something worth knowing that leaves the trace complete. */
void tally_inform(struct tally *tally, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The functions that the governor muted most, for g_free(). */
char *tally_muted_names(const struct tally *tally);
/* Turns the counts into notes. */
void tally_close(struct tally *tally);
/* Stores the notes that are not stored yet. */
void tally_write(struct tally *tally, struct writer *writer);
/* With `expect_none`, a recording without calls needs no explaining. */
void tally_print(const struct tally *tally, bool expect_none);
