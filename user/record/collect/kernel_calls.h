/* Puts a thread's system calls and page faults beneath its open calls. */
#pragma once

#include "user/record/task/thread.h"

struct kernel_entry {
	uint64_t time;
	struct function *function;
	const struct value_payload *arguments;
	bool began_earlier;
	bool may_have_stack; /* BPF has sent one with this time, if a trigger asks for that */
};

void kernel_call_enter(struct thread *thread, const struct kernel_entry *entry);
/* Returns the thread or its goroutine, whichever has one open, or NULL. */
struct thread *kernel_call_owner(struct thread *thread);
/* Ends that one, if any. `result` is NULL for a call that has none. */
void kernel_call_leave(struct thread *carrier, const struct ring_head *head, const long *result);
/* Marks a gap of this many calls, which BPF has dropped. */
void kernel_calls_lose(struct thread *thread, uint64_t time, uint64_t calls);
