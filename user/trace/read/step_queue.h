/*
 * Decodes the steps of one task, a batch at a time. Every exit closes the latest open entry,
 * whatever the file holds. The filters that look ahead, -t and -C, are applied here: an entry is
 * pending in the queue until its call is known to pass them, so memory grows only with depth.
 */
#pragma once

#include "user/trace/decode/record_file.h"
#include "user/trace/parse/wait_file.h"
#include "user/trace/read/step.h"

struct lookahead {
	bool needed;
	bool callers_only;
	uint64_t min_time_ns;
};

struct step_queue {
	struct step *steps;
	size_t next;  /* the index of the step to take next */
	size_t ready; /* the steps from here on are pending, and may still be dropped */
	size_t count;
	size_t capacity;
	size_t batch;
	uint64_t taken_before;	  /* the number of steps before steps[0] */
	uint64_t after_last_span; /* the position after the latest step of a span */
	struct unfinished_call *calls;
	size_t height;
	size_t calls_capacity;
	uint64_t cost_ns; /* of all records so far, so that a dropped call leaves its cost behind */
	uint32_t call_count;
	bool started;
	bool depths_recorded; /* a writer may leave the depth field at zero */
	const struct lookahead *lookahead;
	const struct session *session;
	struct record_file file;
	struct wait_file waits; /* read only for the lookahead */
};

/* `lookahead` must outlive the queue. It holds about `memory` bytes while it has steps. */
void step_queue_init(struct step_queue *queue, const struct catalog *catalog,
		     const struct task *task, const struct lookahead *lookahead, size_t memory);
void step_queue_clear(struct step_queue *queue);
/* Allows records up to `limit`, once the catalog is up to date. */
void step_queue_set_limit(struct step_queue *queue, uint64_t limit);
bool step_queue_fill(struct step_queue *queue);

/* Returns the step at queue->next, or NULL. A caller that moves past it owns its details. */
static inline struct step *step_queue_peek(struct step_queue *queue)
{
	if (G_UNLIKELY(queue->next == queue->ready) && !step_queue_fill(queue))
		return NULL;
	return &queue->steps[queue->next];
}
