/* Finds the open calls of a thread that was not seen from its start, without stopping it. */
#pragma once

#include "user/record/task/thread.h"

/* All but the first four fields start as zero. */
struct stack_dumps {
	struct tasks *tasks;
	struct tracer_bpf *bpf;
	struct unwinder *unwinder;
	bool is_launched;
	GQueue awaiting_stack; /* threads whose stack is yet to be asked for */
	unsigned pending;      /* threads whose stack has not arrived */
};

/* The thread's hits are ignored from now until its stack has arrived. */
void stack_dump_want(struct stack_dumps *dumps, struct thread *thread);
/*
 * Asks for its stack at once, to find the calls with a trigger that began since `gap_start`, while
 * they were not watched. Its hits go on counting.
 */
void stack_dump_after_gap(struct stack_dumps *dumps, struct thread *thread, uint64_t gap_start);
void stack_dump_cancel(struct stack_dumps *dumps, struct thread *thread);
/* Whether stacks are missing that will arrive even if their threads hit no probe. */
bool stack_dumps_are_due(const struct stack_dumps *dumps);
/* Asks for a few of the wanted stacks. Returns whether more are waiting their turn. */
bool stack_dumps_ask(struct stack_dumps *dumps);
/* Asks again where no answer has come. */
void stack_dumps_retry(struct stack_dumps *dumps);

void stack_dump_add_page(struct thread *thread, const struct ring_stack_page *page);
void stack_dump_finish(struct stack_dumps *dumps, struct thread *thread,
		       const struct ring_stack_dump *stack_dump);
