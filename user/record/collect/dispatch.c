#include "user/record/collect/dispatch.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/record/collect/hits.h"
#include "user/record/collect/lifecycle.h"
#include "user/record/collect/stack_dumps.h"
#include "user/record/collect/thread.h"
#include "user/record/collect/wait_time.h"
#include "user/record/uprobe/usdt.h"

/* For the hits that were under way when the tracer was disarmed. */
#define LAST_HITS_NS (100 * NS_PER_MS)

static void dispatch_to(struct thread *thread, const struct ring_head *record)
{
	switch (record->kind) {
	case RING_HIT:
		return hits_handle(thread, (const void *)record);
	case RING_HOLD:
		return hits_hold(thread, (const void *)record);
	case RING_PARK:
		return wait_time_begin(thread, record->time);
	case RING_UNPARK:
		return wait_time_end(thread, record->time);
	case RING_VALUE:
		return details_add_value(thread, (const void *)record);
	case RING_USDT:
		return usdt_hit(thread, (const void *)record);
	case RING_LOSS:
		return hits_lose(thread, (const void *)record);
	case RING_SWITCH_OUT:
		return thread_switch_out(thread, record);
	case RING_SWITCH_IN:
		return thread_switch_in(thread, record);
	case RING_WAKEUP:
		return thread_wake(thread, (const void *)record);
	case RING_RENAME:
		return thread_rename(thread, (const void *)record);
	case RING_HANDLER:
		return lifecycle_adopt_handler(thread, (const void *)record);
	case RING_EXIT:
		return lifecycle_exit(thread, (const void *)record);
	case RING_STACK_PAGE:
		return stack_dump_add_page(thread, (const void *)record);
	case RING_STACK_DUMP:
		return stack_dump_finish(thread, (const void *)record);
	default:
		return;
	}
}

static void handle(void *context, const struct ring_head *record)
{
	struct recording *recording = context;
	struct thread *thread = thread_find(recording, record->tid);

	sampling_observe(recording->sampling, record);
	if (record->kind == RING_ADOPT)
		lifecycle_adopt(recording, (const void *)record);
	else if (record->kind == RING_FORK)
		lifecycle_fork(recording, (const void *)record);
	else if (record->kind == RING_EXEC)
		lifecycle_exec(recording, (const void *)record);
	else if (thread)
		dispatch_to(thread, record);
	else if (record->kind == RING_HOLD)
		wait_answer(recording->waits, ((const struct ring_hold *)record)->ticket);
}

bool dispatch_drain(struct recording *recording)
{
	return tracer_drain(recording->tracer, handle, recording);
}

void dispatch_rest(struct recording *recording, uint64_t end)
{
	/* USDT probes and forks go on until they are detached, perhaps faster than we can follow.
	 */
	while (dispatch_drain(recording) && now_ns() < end + LAST_HITS_NS)
		continue;
	/* A thread reports what it lost with its next hit, and none will come. */
	tracer_unsent_losses(recording->tracer, handle, recording);
}
