#include "user/record/collect/kernel_calls.h"

#include "user/record/collect/hit_values.h"
#include "user/record/collect/idle_time.h"

void kernel_call_enter(struct thread *thread, const struct kernel_entry *entry)
{
	const struct value_payload *arguments = entry->arguments;

	/* Its return was lost. */
	shadow_stack_leave_kernel(thread->stack, entry->time, MARK_END_UNSEEN);
	hit_values_begin_encoded(
		thread, entry->may_have_stack ? entry->time : 0,
		(struct call_values){ arguments->bytes, arguments->size, arguments->unavailable });
	shadow_stack_enter_kernel(thread->stack, entry->time, entry->function,
				  SEEN_AT_CALL | (entry->began_earlier ? MARK_ENTERED_EARLIER : 0));
	hit_values_end(thread);
}

struct thread *kernel_call_owner(struct thread *thread)
{
	if (thread->goroutine && shadow_stack_kernel_call(thread->goroutine->stack))
		return thread->goroutine;
	return shadow_stack_kernel_call(thread->stack) ? thread : NULL;
}

void kernel_call_leave(struct thread *carrier, const struct ring_head *head, const long *result)
{
	struct thread *thread = kernel_call_owner(carrier);
	int64_t value = result ? *result : 0;

	if (!thread)
		return;
	thread_end_wait(carrier, head->time);
	thread_switch_in(carrier, head);
	thread->last_record_time = MAX(thread->last_record_time, head->time);
	hit_values_begin_encoded(thread, head->time,
				 (struct call_values){ &value, sizeof(value), 0 });
	shadow_stack_leave_kernel(thread->stack, head->time, result ? SEEN_RETURNING : 0);
	hit_values_end(thread);
}

void kernel_calls_lose(struct thread *thread, uint64_t time, uint64_t calls)
{
	shadow_stack_mark(thread->stack, MARK_CHILDREN_UNSEEN);
	call_filter_lose(thread->filter, time, calls);
}
