#include "user/export/page/page_activity.h"

#include "user/base/containers.h"

/* Each thread has a key for each of these, and the first three are numbered as the kinds of samples
 * are. */
enum activity {
	IN_CALL,
	BLOCKED,
	PREEMPTED,
	WAITING_FOR_TRACER,
	ACTIVITIES
};

static void add(struct stretches *activity, const struct event *exit, enum activity kind)
{
	uint64_t length_ns = MIN(exit->total_ns + exit->waited_ns, exit->time);

	stretches_add(activity, (struct stretch){ exit->time - length_ns, exit->time, length_ns, 1,
						  exit->task->index * ACTIVITIES + kind });
}

void page_activity_add(struct stretches *activity, const struct event *event)
{
	if (event->kind == EVENT_WAIT)
		add(activity,
		    &(struct event){ .task = event->task,
				     .time = event->time,
				     .waited_ns = event->waited_ns },
		    WAITING_FOR_TRACER);
	if (event->kind != EVENT_EXIT || event->function->kind == FUNCTION_SAMPLED)
		return;
	if (!event->depth)
		add(activity, event, IN_CALL);
	if (function_is_off_cpu(event->function))
		add(activity, event,
		    event->function->kind == FUNCTION_SCHEDULE ? BLOCKED : PREEMPTED);
}

void page_write_activity(struct page_writer *page, struct stretches *activity)
{
	stretches_finish(activity);
	page_begin_list(page, "activity");
	ARRAY_FOREACH (const struct stretch, stretch, activity->list)
		PAGE_TUPLE(page, 5, stretch->key / ACTIVITIES, stretch->key % ACTIVITIES,
			   page_time(page, stretch->start), stretch->end - stretch->start,
			   stretch->weight_ns);
	page_end_list(page);
}
