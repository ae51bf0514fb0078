/*
 * Pairs a Go program's calls by goroutine. While a goroutine has calls open it is a struct thread
 * of its own, which is not among the recording's threads, and whose stack never moves.
 */
#pragma once

#include "user/record/task/thread.h"

/*
 * For a hit on Go code. Returns whose hit it is: a goroutine, `thread` itself if it is on the
 * system stack, or NULL if it can neither open nor close a call. Makes the hit's positions
 * addresses.
 */
struct thread *goroutines_begin_hit(struct thread *thread, struct hit *hit,
				    const struct ring_head *head);
/* Follows the hit, with what that returned. It frees a goroutine that has no call open. */
void goroutines_end_hit(struct thread *thread, struct thread *owner, const struct hit *hit);
/* Returns NULL unless that goroutine has a call open. */
struct thread *goroutines_find(const struct process *process, uint64_t id);

/* Takes the frames of Go code out of a thread's rebuilt `frames`, and opens them in its goroutine.
 */
void goroutines_inherit(struct thread *thread, const struct ring_stack_dump *dump, GArray *frames);
/* Calls `visit` for each goroutine that has a call open. It may end those calls. */
void goroutines_visit(struct tasks *tasks, void (*visit)(struct thread *goroutine, uint64_t time),
		      uint64_t time);
/* Hits of unknown goroutines were lost before `time`, so all open calls end there, marked. */
void goroutines_lose(struct tasks *tasks, uint64_t time);
/* After probes were muted. Ends the waits whose ends will not be seen. */
void goroutines_note_muting(struct tasks *tasks, uint64_t time);

/* For the exit record of a process's last thread. */
void goroutines_exit(struct process *process, const struct ring_head *head);
/* Before a thread is freed. With the last one, its process's goroutines go too. */
void goroutines_end_thread(struct thread *thread, uint64_t time, bool leave_open);
