/* Counts the incomplete calls, which a sum would otherwise hide. */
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

/* Whether the event ends a call during which records were lost. Ask before adding it. */
bool caveats_spans_loss(struct caveats *caveats, const struct event *event);

/* Returns one line to g_free(), or NULL. It omits what the notes of `notes_shown` (or NULL) say. */
char *caveats_describe(const struct caveats *caveats, const struct reader *notes_shown);
/* Prints that line on stderr, omitting what the reader's notes have said there. */
void caveats_warn(const struct caveats *caveats, const struct reader *reader,
		  const char *directory);

/* Words for a set of enum call_mark. For g_free(). */
char *marks_describe(unsigned marks);
/* Returns the marks whose calls this note of the recorder counts, or 0 for any other note. */
unsigned marks_counted_in(const char *note);
