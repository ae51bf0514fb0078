/*
 * The flight recorder's history: the most recent items, in a ring of fixed size. When an item is
 * evicted, what later ones depend on is kept: its thread's name, open calls and sleep.
 */
#pragma once

#include "user/trace/write/trace_output.h"

struct history;

MUST_CHECK struct error *history_new(uint64_t bytes, struct history **out);
void history_free(struct history *history);

/* Made on first use, and freed once its exit and all its other items are evicted. */
struct writer_thread *history_thread(struct history *history, int tid);
/* `owner` is a thread of this history, or for ITEM_STREAM the file's name, which must last. */
void history_add(struct history *history, void *owner, const struct item *item, const void *body);

/* Returns a position, with which to ask later whether everything before it has been evicted. */
uint64_t history_position(const struct history *history);
bool history_has_evicted(const struct history *history, uint64_t position);
/* See writer_watch_history(). */
void history_watch(struct history *history, uint64_t time, void (*alarm)(void *context),
		   void *context);

/* Adds everything to an output that has no threads yet, and flushes it as it fills. */
MUST_CHECK struct error *history_write(struct history *history, struct trace_output *output,
				       struct symbol_files *symbols);
