#include "user/view/model/task_stats.h"

#include "user/base/containers.h"
#include "user/view/model/gaps.h"

struct task_row *task_stats_row(GArray *rows, const struct trace_task *task)
{
	return ARRAY_SLOT(struct task_row, rows, task->index);
}

void task_stats_add(GArray *rows, const struct event *event)
{
	if (event->kind != EVENT_EXIT)
		return;
	struct task_row *row = task_stats_row(rows, event->task);

	row->calls++;
	row->gaps |= gaps_of_exit(event);
	if (event->depth > 0)
		return;
	row->waited_ns += event->waited_ns;
	if (!row->last_time)
		row->first_time = event->time - row->waited_ns - event->total_ns;
	row->last_time = event->time - row->waited_ns;
	row->total_ns += event->total_ns;
	row->overhead_ns += event->overhead_ns;
	row->off_cpu_ns += event->off_cpu_ns;
}
