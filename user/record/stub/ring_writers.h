/*
 * Gives rings to the threads that ask for one. A thread without a ring runs into the trap at each
 * hit, which is slow but as exact.
 */
#pragma once

#include "user/record/stub/ring_reader.h"

/* The ring that a thread writes to, or NULL. */
struct ring_reader *ring_writers_reader(const struct stub_source *stubs, int tid);
/* Reads the hits that came before the record, and answers what it asks for. */
void ring_writers_handle(struct stub_source *stubs, const struct ring_stub *record);
/*
 * For a fork. If a signal handler has made it in the middle of a record, the child will finish that
 * record too, so the parent goes on to another ring.
 */
void ring_writers_fork(struct stub_source *stubs, const struct ring_task *fork);
/* For a new task that has its parent's thread pointer: neither can have a ring while it lives. */
void ring_writers_share(struct stub_source *stubs, const struct ring_task *fork);

/* This is an operation of struct source_ops. */
void ring_writers_end_thread(struct source *source, struct thread *thread);
