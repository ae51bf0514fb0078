/* Learns the open calls of a thread that was not seen from its start, without stopping it. */
#pragma once

#include "user/record/recording.h"

/* The thread's hits are ignored from now until its stack is known. */
void stack_dump_want(struct thread *thread);
void stack_dump_cancel(struct thread *thread);
/* Whether stacks are missing that will come without the help of their threads. */
bool stack_dumps_are_due(const struct recording *recording);
/* Asks for a few of the wanted stacks. Returns whether more are waiting their turn. */
bool stack_dumps_ask(struct recording *recording);
/* Asks again where no answer has come. */
void stack_dumps_retry(struct recording *recording);

void stack_dump_add_page(struct thread *thread, const struct ring_stack_page *page);
void stack_dump_finish(struct thread *thread, const struct ring_stack_dump *stack_dump);
