/* Counts the calls whose figures are not the whole truth, since a sum would hide them. */
#pragma once

#include "user/trace/reader.h"

#define MARK_KINDS 6

/* Starts zeroed. */
struct caveats {
	uint64_t affected_calls;
	uint64_t marked_calls[MARK_KINDS];
	uint64_t lost_records;
	uint64_t calls_around_loss;
	GArray *open_at_loss; /* unsigned, by task: how many of its open calls saw a loss */
};

void caveats_clear(struct caveats *caveats);
void caveats_count(struct caveats *caveats, const struct event *event);

/* Takes every event of the stream. */
static inline void caveats_add(struct caveats *caveats, const struct event *event)
{
	if (G_UNLIKELY(event->marks || event->kind == EVENT_LOST || caveats->open_at_loss))
		caveats_count(caveats, event);
}

/* One line, for g_free(), or NULL if all is well. */
char *caveats_describe(const struct caveats *caveats);
/* Puts that line on stderr. */
void caveats_warn(const struct caveats *caveats, const char *directory);
