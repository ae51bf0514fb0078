/* Counts the calls whose figures are not the whole truth, since a sum would hide them. */
#pragma once

#include "user/trace/read/reader.h"

#define MARK_KINDS 6

/* Starts zeroed. */
struct caveats {
	uint64_t calls[2 << MARK_KINDS]; /* by their marks, plus a bit for spanning a loss */
	uint64_t lost_records;
	GArray *open_at_loss; /* unsigned, by task: how many of its open calls saw a loss */
};

void caveats_clear(struct caveats *caveats);
/* The slow path of caveats_add(). */
void caveats_count(struct caveats *caveats, const struct event *event);

/* Takes every event of the stream. */
static inline void caveats_add(struct caveats *caveats, const struct event *event)
{
	if (G_UNLIKELY(event->marks || event->kind == EVENT_LOST || caveats->open_at_loss))
		caveats_count(caveats, event);
}

/* One line, for g_free(), or NULL. It leaves out what the notes of `notes_shown`, if given, say. */
char *caveats_describe(const struct caveats *caveats, const struct reader *notes_shown);
/* Puts that line on stderr, where the reader has put its notes. */
void caveats_warn(const struct caveats *caveats, const struct reader *reader,
		  const char *directory);

/* Words for a set of enum call_mark. For g_free(). */
char *marks_describe(unsigned marks);
/* The marks that a note of the recorder sums up, if it is such a note. */
unsigned marks_counted_in(const char *note);
