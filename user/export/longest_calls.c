#include "user/export/longest_calls.h"

#include "user/base/containers.h"

struct task_calls {
	GArray *open; /* struct kept_call */
	uint64_t count;
};

struct longest_calls {
	const struct export_job *job;
	unsigned limit;
	GArray *tasks; /* struct task_calls */
	GArray *kept;  /* struct kept_call; cut back to the limit when it is 1.5 times that */
	struct timeline_counts seen;
};

static void clear_call(struct kept_call *call)
{
	if (call->annotations)
		annotations_clear(call->annotations);
	g_free(call->annotations);
}

static void free_calls(GArray *calls)
{
	ARRAY_FOREACH (struct kept_call, call, calls)
		clear_call(call);
	g_array_unref(calls);
}

struct longest_calls *longest_calls_new(const struct export_job *job, unsigned limit)
{
	struct longest_calls *longest = g_new0(struct longest_calls, 1);

	longest->job = job;
	longest->limit = limit;
	longest->tasks = ARRAY_NEW(struct task_calls);
	longest->kept = ARRAY_NEW(struct kept_call);
	return longest;
}

void longest_calls_free(struct longest_calls *longest)
{
	if (!longest)
		return;
	ARRAY_FOREACH (struct task_calls, task, longest->tasks)
		g_clear_pointer(&task->open, free_calls);
	g_array_unref(longest->tasks);
	free_calls(longest->kept);
	g_free(longest);
}

static int compare_entries(const void *left, const void *right)
{
	const struct kept_call *a = left, *b = right;

	return COMPARE(a->order, b->order);
}

/* A caller lasts at least as long as its callee and began first, so it ranks ahead. */
static int compare_lengths(const void *left, const void *right)
{
	const struct kept_call *a = left, *b = right;

	return COMPARE(b->length_ns, a->length_ns) ?: compare_entries(a, b);
}

static void fold(struct longest_calls *longest, struct kept_call *call)
{
	longest->seen.longest_folded_ns = MAX(longest->seen.longest_folded_ns, call->length_ns);
	clear_call(call);
}

static void fold_the_shortest(struct longest_calls *longest)
{
	GArray *kept = longest->kept;

	if (kept->len <= longest->limit)
		return;
	g_array_sort(kept, compare_lengths);
	for (unsigned i = longest->limit; i < kept->len; i++)
		fold(longest, &g_array_index(kept, struct kept_call, i));
	g_array_set_size(kept, longest->limit);
}

static void annotate(struct longest_calls *longest, struct kept_call *call,
		     const struct event *event)
{
	if (!annotations_possible(longest->job, event))
		return;
	if (!call->annotations)
		call->annotations = g_new0(struct annotations, 1);
	annotations_add(call->annotations, longest->job, event);
}

static void enter(struct longest_calls *longest, struct task_calls *task, const struct event *event)
{
	if (!task->open)
		task->open = ARRAY_NEW(struct kept_call);
	struct kept_call call = { .function = event->function,
				  .order = longest->seen.calls + longest->seen.waits +
					   longest->seen.sampled,
				  .start = event->time,
				  .task = event->task->index,
				  .depth = task->open->len };

	if (event->function->kind == FUNCTION_WAIT) {
		longest->seen.waits++;
	} else if (event->function->kind == FUNCTION_SAMPLED) {
		longest->seen.sampled++;
	} else {
		if (task->open->len)
			ARRAY_LAST(struct kept_call, task->open)->callees++;
		longest->seen.calls++;
		task->count++;
	}
	annotate(longest, &call, event);
	g_array_append_val(task->open, call);
}

static void leave(struct longest_calls *longest, struct task_calls *task, const struct event *event)
{
	struct kept_call call = *ARRAY_LAST(struct kept_call, task->open);

	array_drop_last(task->open);
	call.length_ns = event->time - call.start;
	call.waited_ns = event->waited_ns;
	call.overhead_ns = event->overhead_ns;
	call.marks = event->marks;
	call.self_ns = MIN(event->self_ns, call.length_ns);
	if (call.length_ns < longest->seen.longest_folded_ns) {
		fold(longest, &call);
		return;
	}
	annotate(longest, &call, event);
	g_array_append_val(longest->kept, call);
	if (longest->kept->len > longest->limit + longest->limit / 2)
		fold_the_shortest(longest);
}

void longest_calls_add(struct longest_calls *longest, const struct event *event)
{
	struct task_calls *task = ARRAY_SLOT(struct task_calls, longest->tasks, event->task->index);
	struct event entry, exit;

	if (event->kind == EVENT_ENTRY) {
		enter(longest, task, event);
	} else if (event->kind == EVENT_EXIT) {
		leave(longest, task, event);
	} else if (event->kind == EVENT_WAIT) {
		export_wait_edges(event, &entry, &exit);
		enter(longest, task, &entry);
		leave(longest, task, &exit);
	}
}

const GArray *longest_calls_finish(struct longest_calls *longest, struct timeline_counts *seen)
{
	fold_the_shortest(longest);
	g_array_sort(longest->kept, compare_entries);
	*seen = longest->seen;
	return longest->kept;
}

uint64_t longest_calls_seen_in(const struct longest_calls *longest, const struct trace_task *task)
{
	return ARRAY_SLOT(struct task_calls, longest->tasks, task->index)->count;
}
